"""The pages that planners and analysts work from: server-rendered, and usable with no internet."""

"""The physics-guided neural network's training method, for any architecture and inputs."""

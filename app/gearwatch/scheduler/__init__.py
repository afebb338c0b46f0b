"""Background work: plans, alarms, deliveries and re-analysis."""

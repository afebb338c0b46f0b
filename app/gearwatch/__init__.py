"""Condition monitoring, remaining life and maintenance planning for gearboxes."""

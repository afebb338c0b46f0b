"""The edge box's side: send a folder of snapshots to the service."""

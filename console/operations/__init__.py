"""What whoever runs an install needs: its state, its metrics, and backups."""

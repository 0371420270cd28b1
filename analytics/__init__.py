"""What the call log says about skills."""

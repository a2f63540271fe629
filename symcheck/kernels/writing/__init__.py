"""What the backends share in writing Python source."""

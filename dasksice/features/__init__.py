"""What is measured in each frame, and the skeleton layouts that give joints their meaning."""

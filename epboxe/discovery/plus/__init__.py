"""EP-BoxE+, the default method."""

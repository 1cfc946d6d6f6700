"""Score the gate on labelled cases."""

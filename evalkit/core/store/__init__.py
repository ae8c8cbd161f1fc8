"""What a workspace keeps on disk: its plan, cases, metric code, labels and runs."""

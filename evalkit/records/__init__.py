"""Plain data: what the stages hand to each other and what a workspace stores."""

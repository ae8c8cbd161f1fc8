"""Clues to where a failing trial went wrong. Each module looks at one side of it, and `suspects` weighs them."""

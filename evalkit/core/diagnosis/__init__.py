"""Why trials fail and where in the source, with no model. `causes.find_causes` is the way in."""

"""Writing the plan, the cases and the metric code: by a model from the skills or, with none, by code."""

"""The machinery behind the stages: workspace, model client, analysis, traces, runner, graders and scorer."""

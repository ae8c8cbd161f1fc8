# The public names. __init__.py reads this list, and imports each name when it is first used.

# Start here
from .core.workspace import Workspace as Workspace
from .workflows.evaluation import evaluate as evaluate
from .views.display import review as review

# The six stages
from .stages.plan import draft_plan as draft_plan
from .stages.cases import draft_cases as draft_cases
from .stages.probe import instrument as instrument
from .stages.trials import run_trials as run_trials
from .stages.imports import import_traces as import_traces
from .stages.metrics import draft_metrics as draft_metrics
from .core.scoring.scorer import score as score
from .stages.reporting import report as report

# For metrics.py
from .core.graders.grader import metric as metric
from .core.graders import checks as checks
from .core.graders.judge import Judge as Judge
from .core.graders.deep_eval import DeepEval as DeepEval

# Later steps
from .workflows.revision import revise as revise
from .workflows.checking import check as check
from .core.scoring.comparison import compare as compare
from .core.scoring.calibration import calibrate as calibrate
from .core.graders.judge_pairs import pairwise as pairwise
from .workflows.suite_check import check_suite as check_suite
from .workflows.gating import gate as gate
from .workflows.fixing import suggest_fix as suggest_fix
from .workflows.meta import meta_evaluate as meta_evaluate

# Without a workspace
from .core.analysis import analyze as analyze
from .core.traces import read_traces as read_traces
from .core.cases.tables import read_cases as read_cases
from . import stats as stats
from .workflows.model_check import check_model as check_model
from .core.model import Model as Model

# Records
from .records.case import Case as Case
from .records.trace import Trace as Trace
from .records.trial import Trial as Trial
from .core.store.runs import Run as Run
from .records.score import Score as Score
from .core.scoring.scores import Scores as Scores
from .records.errors import EvalkitError as EvalkitError

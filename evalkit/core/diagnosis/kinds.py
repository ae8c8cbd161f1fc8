"""Each kind of clue, with its weight and what to tell the reader. A function is cited at the first of these it has.

`python -m tests.benchmarks.root_causes.fit` gives the weights. Those below zero speak for a function.
"""

KINDS = {
    "edited": (8.0, "This was edited since the case last passed."),
    "loop": (6.1, "This was running when time ran out."),
    "raised": (2.5, "The exception is raised here."),
    "hides": (3.5, "The tool's failure is dropped here."),
    "swallows": (2.8, "This catches an error and makes no use of it."),
    "prompt": (1.5, "The model was following this prompt."),
    "model_chose": (1.4, "The model chose the wrong call."),
    "model_knew": (1.7, "The model had what it needed, and did not say it."),
    "model_made_up": (0.5, "The model supplied the wrong value."),
    "model_ventured": (0.4, "The model called a tool that no passing trial calls."),
    "bypasses": (3.5, "This test lets the trial go on without the call."),
    "swapped": (3.6, "By their names, these arguments are in the wrong order."),
    "random": (2.5, "This is left to chance, and the same case sometimes passes."),
    "tie": (1.7, "The two sides of this comparison are equal only in failing trials."),
    "twice": (0.3, "The same call is made a second time here."),
    "repeats": (1.6, "This call comes again, or out of turn."),
    "handler": (1.9, "This does not catch the error."),
    "twin": (1.4, "A passing trial of the same case first differs here."),
    "unused": (3.1, "A name that is given a value here is never used."),
    "cached": (2.0, "This gives back an earlier result."),
    "misnamed": (1.3, "Another variable has the name of the parameter that this fills."),
    "skips": (0.1, "This test leads the trial past the call."),
    "stuck": (1.3, "This test comes out the same in every trial."),
    "misses": (0.7, "What the case expects lies on the other side of this test."),
    "unlisted": (0.6, "This looks for a word that the request does not use."),
    "withholds": (1.5, "This has the expected value, and words the answer without it."),
    "unsaved": (1.2, "The expected value is at hand here, and is not saved."),
    "misreads": (1.6, "A number or id in the request gets no further than this."),
    "argument": (0.7, "The wrong argument comes from here."),
    "verdict": (1.1, "The trial went the wrong way on this result."),
    "writes_wrongly": (0.7, "This is given the right values, and the end state is wrong."),
    "allows": (0.5, "This lets the call go ahead."),
    "permits": (0.1, "The call goes ahead on this result."),
    "provokes": (1.2, "The call that fails is made here."),
    "drops": (0.6, "This has an expected value, and does not return it."),
    "first_wrong": (0.3, "The wrong value first appears here."),
    "own_line": (0.5, "Only failing trials run this line."),
    "constant": (0.4, "This gives the same result in every trial."),
    "invents": (0.3, "This gives a number or id that the case does not expect."),
    "caller": (0.7, "The traceback passes through here."),
    "selects": (0.3, "This picks some items and leaves others out."),
    "first_odd": (0.3, "Failing trials first part from passing ones here."),
    "suspect_line": (2.5, "Of this function's lines, this is the most particular to failing trials."),
    "odd_variable": (1.0, "A variable here is unlike that of any passing trial."),
    "odd_result": (0.5, "What this returns sets failing trials apart."),
    "first_novel": (0.3, "The first value that no passing trial has comes from here."),
    "only_failing": (0.8, "Only failing trials run this."),
    "own_input": (0.7, "This is given something only in failing trials."),
    "unread": (0.6, "This reads a record that has a field which nothing reads."),
    "topic": (0.5, "This speaks of what the case expects."),
    "seen_to_pass": (-2.0, ""),  # with the same arguments and result
    "not_always": (-1.5, ""),  # run by trials that fail in this way
    "proven": (-0.4, ""),  # on many different arguments
    "words": (-1.0, ""),  # the answer, so the wrong value only passes through
    "writes_well": (-0.8, ""),  # since the end state is right
    "writes_other": (-0.3, ""),  # parts of the end state than the wrong one
    "later": (-0.3, ""),  # than the call that went wrong
    "obeys": (-0.1, ""),  # its caller, in making a change that was not wanted
    "entry": (-0.5, ""),
}

"""Evaluate an AI agent: how good it is, how sure that is, and which line to fix.

    import evalkit as ek
    ek.evaluate("support/agent.py:answer", "Does it follow the refund policy?", workspace="evals/support")

Each name is imported when it is first used, so importing evalkit is quick and changes nothing in the process.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

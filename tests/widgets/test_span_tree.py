import base64

from playwright.sync_api import expect

import evalkit as ek
from evalkit.records.trace import Message, Span, ToolCall
from evalkit.views.display import view_of
from tests.widgets import scenes

MARKUP = '<img src="http://127.0.0.1:9/x" onerror="window.ran = 1"><script>window.ran = 1</script></div>'
PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


def chosen(tree):
    return tree.get_by_role("treeitem", selected=True)


def test_it_opens_on_the_error_and_is_worked_by_keyboard(page, show):
    tree = show(scenes.refund_trace(error="gateway down"))
    rows, detail = tree.get_by_role("treeitem"), tree.get_by_role("region", name="Detail")
    expect(chosen(tree)).to_contain_text("issue_refund")
    expect(detail).to_contain_text("gateway down")
    expect(detail).to_contain_text("tools.py:40")

    tree.get_by_role("tree").focus()
    page.keyboard.press("ArrowDown")
    expect(detail.get_by_text("Done! I have refunded it.")).to_be_visible()
    expect(detail.get_by_text("Refund order A100")).to_be_hidden()  # repeated history is folded
    page.keyboard.press("ArrowLeft")
    expect(chosen(tree)).to_contain_text("support")
    page.keyboard.press("ArrowLeft")
    expect(rows).to_have_count(2)
    page.keyboard.press("ArrowRight")
    expect(rows).to_have_count(5)
    tree.get_by_role("button", name="Plumbing 1").click()
    expect(rows).to_have_count(6)

    rows.first.click()
    detail.get_by_role("button", name="span 4").click()
    expect(chosen(tree)).to_contain_text("reply")


def test_search_reaches_raw_attributes_and_keeps_the_way_to_a_match(show):
    tree = show(scenes.refund_trace())
    tree.get_by_label("Search spans").press_sequentially("HAYSTACK")
    expect(tree.get_by_role("treeitem")).to_contain_text(["Conversation", "support", "decide"])
    expect(chosen(tree)).to_contain_text("decide")
    tree.get_by_text("1 raw attribute").click()
    expect(tree.get_by_text("haystack")).to_be_visible()


def test_a_long_trace_draws_only_the_rows_in_sight(page, show):
    tree = show(scenes.long_trace(5_000))
    tree.get_by_label("Search spans").fill("step 4000")
    expect(chosen(tree)).to_contain_text("step 4000")
    tree.get_by_label("Search spans").fill("")
    expect(tree.get_by_text("5,000 spans")).to_be_visible()
    tree.get_by_role("tree").press("End")
    expect(chosen(tree)).to_contain_text("step 4999")
    expect(chosen(tree)).to_be_in_viewport()
    assert tree.get_by_role("treeitem").count() < 40


def test_markup_stays_text_and_only_embedded_pictures_are_shown(page, show):
    call = ToolCall(name=MARKUP, arguments={MARKUP: MARKUP}, result=MARKUP, span=1)
    images = [PIXEL, "http://127.0.0.1:9/spy.png", f"data:image/svg+xml,{MARKUP}", f'{PIXEL}" onload="window.ran = 1']
    trace = ek.Trace(
        input=MARKUP,
        warnings=[MARKUP],
        tool_calls=[call],
        messages=[Message(role=MARKUP, name=MARKUP, content=MARKUP, tool_calls=[call], images=images[:3], span=0)],
        history=[Message(role="user", images=images[3:])],
        spans=[
            Span(ordinal=0, name=MARKUP, kind="llm", model=MARKUP, attributes={MARKUP: MARKUP}),
            Span(ordinal=1, name=MARKUP, kind="tool", parent=0, error=MARKUP, file=MARKUP),
        ],
    )
    trial = ek.Trial(case=ek.Case(test_id=MARKUP, query=MARKUP), trace=trace, text=MARKUP, files={MARKUP: MARKUP})
    page.set_content(trial._repr_mimebundle_()["text/html"])
    tree = show(trial)
    for index, sign in [(1, "span 0"), (2, "span 1"), (0, "Changed")]:
        tree.get_by_role("treeitem").nth(index).click()
        expect(tree.get_by_role("region")).to_contain_text(sign)
        expect(tree.get_by_role("region")).to_contain_text(MARKUP)
    expect(tree.locator("img:visible")).to_have_attribute("src", PIXEL)
    assert page.locator("script, [onerror], [onload]").count() == 0
    assert page.evaluate("window.ran") is None
    page.errors.clear()  # the picture with a quote in it is no picture


def test_every_recording_shows_its_conversation_and_every_span(shared):
    for folder in sorted(path.parent for path in shared.glob("traces/*/expected.json")):
        for trace in ek.read_traces(folder / "traces.jsonl"):
            view = view_of(trace)
            screen = view.screen()
            assert sorted(row["id"] for row in screen["rows"]) == list(range(len(trace.spans)))
            assert all(f"span {span.ordinal}" in view.detail(None, span.ordinal) for span in trace.spans)
            whole = view.detail(None, None)
            assert ('data-role="assistant"' in whole) == bool(trace.output or trace.messages), folder.name
            if any(call.error and trace.spans[call.span].error for call in trace.tool_calls or []):
                assert trace.spans[screen["selected"]].error, folder.name


def test_orphans_cycles_and_deep_nesting_lose_no_span():
    parents = [1, 0, 99_999, None, *range(3, 3_000)]
    spans = [Span(ordinal=ordinal, name="step", parent=parent) for ordinal, parent in enumerate(parents)]
    rows = view_of(ek.Trace(spans=spans)).screen()["rows"]
    assert sorted(row["id"] for row in rows) == list(range(len(spans)))


def test_megabytes_of_base64_become_a_placeholder():
    blob = base64.b64encode(bytes(range(256)) * 12_000).decode()
    span = Span(ordinal=0, name="screenshot", kind="tool", output=f'{{"note": "kept", "data": "{blob}"}}')
    detail = view_of(ek.Trace(spans=[span])).detail(None, 0)
    assert "kept" in detail and "characters of base64" in detail and len(detail) < 2_000


def test_tool_calls_that_no_message_tells_of_stand_in_their_turn():
    said = [("user", "first", 0), ("assistant", "one", 0), ("user", "second", 2), ("assistant", "two", 2)]
    trace = ek.Trace(
        messages=[Message(role=role, content=f"[{words}]", span=span) for role, words, span in said],
        tool_calls=[ToolCall(name="[early]", span=1), ToolCall(name="[late]", span=3)],
    )
    whole = view_of(trace).detail(None, None)
    order = ["[first]", "[early]", "[one]", "[second]", "[late]", "[two]"]
    assert sorted(order, key=whole.index) == order


def test_a_long_text_and_a_long_conversation_show_both_ends():
    detail = view_of(ek.Trace(input="first " + "word " * 10_000 + "last")).screen()["detail"]
    assert "first word" in detail and "word last" in detail and " 10 characters left out" in detail
    said = [Message(role="user", content=f"turn {n}.") for n in range(265)]
    detail = view_of(ek.Trace(messages=said)).screen()["detail"]
    assert [n for n in range(265) if f"turn {n}." not in detail] == [130, 131, 132, 133, 134]
    assert "5 messages left out" in detail

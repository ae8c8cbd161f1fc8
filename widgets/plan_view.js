// The plan editor.

const KINDS = { code: "Code check", judge: "Model judge", deepeval: "DeepEval", human: "A person" };
const RULES = {
  all: "Every required metric passes",
  weighted: "The weighted score is high enough",
  mixed: "Required metrics pass, and the rest score high enough",
};

function view(shell) {
  const body = h("div.ek-body.ek-stack");
  const { save, change, show } = editor(shell, { title: "Plan", body, example: "add a metric for tone", draw });

  /** What edits one part of the plan: `set` saves a value, `of` makes a field, and `remover` a button. */
  function partOf(section, item) {
    const named = renamable(item.name ?? null);
    const set = (key, value) =>
      named((name) => save("set", { section, name, field: key, value }), key === "name" ? value : undefined);
    const of = (label, kind, key, props) =>
      field(label, kind, item[key], (typed) => set(key, key === "min_pass_rate" ? typed || null : typed), props);
    const onclick = () => named((name) => change("remove", { section, name }));
    const hints = { title: "Remove", "aria-label": `Remove ${item.name}` };
    const remover = h("button.ek-icon.ek-remove", { onclick, ...hints }, "✕");
    return { set, of, remover };
  }

  function group(title, section, items) {
    const add = button(`Add ${section.slice(0, -1)}`, async () => {
      if (await change("add", { section }))
        body.querySelector(`[data-section=${section}] > :last-child input`).select();
    });
    const heading = h("div.ek-line", h("b", title), h("span.ek-muted.ek-spacer", String(items.length)), add);
    return [heading, h("div.ek-stack", { "data-section": section }, items)];
  }

  function metricCard(metric, damages) {
    const { set, of, remover } = partOf("metrics", metric);
    const catches = damages.map((damage) =>
      field(damage.replaceAll("_", " "), "check", metric.catches.includes(damage), (on) => {
        metric.catches = damages.filter((other) => (other === damage ? on : metric.catches.includes(other)));
        return set("catches", metric.catches);
      }),
    );
    const settings = [
      of("Name", "name", "name"),
      of("Graded by", KINDS, "kind"),
      of("Threshold", "number", "threshold", { title: "A value from 0 to 1 at or above this passes" }),
      of("Weight", "number", "weight"),
      of("Required", "check", "required"),
    ];
    const more = [of("Why", "area", "why"), h("div.ek-label", "Damage it must catch"), h("div.ek-fields", catches)];
    const summary = metric.why ? `Why: ${metric.why}` : "Why, and what it must catch";
    return h(
      "div.ek-item.ek-stack",
      { role: "group", "aria-label": metric.name },
      h("div.ek-fields", settings, remover),
      of("Rubric", "area", "rubric", { placeholder: "What passes and what fails, so that two people would agree" }),
      h("details", h("summary", summary), h("div.ek-stack", more)),
    );
  }

  function scenarioRow(scenario) {
    const { of, remover } = partOf("scenarios", scenario);
    const parts = [of("Scenario", "name", "name"), of("Description", "area", "description", { rows: 1 })];
    return h("div.ek-fields.ek-scenario", { role: "group", "aria-label": scenario.name }, parts, remover);
  }

  function draw({ plan, damages }) {
    const { summary, framework, tools } = plan.agent;
    const passing = partOf("passing", plan.passing).of;
    const badges = [framework && badge(framework, "info"), ...tools.map((tool) => badge(tool, "kind-tool"))];
    const metrics = plan.metrics.map((metric) => metricCard(metric, damages));
    put(
      body,
      partOf(null, plan).of("Goal", "area", "goal", { rows: 1, placeholder: "What matters, in a sentence" }),
      summary && h("div.ek-muted.ek-text", summary),
      badges.some(Boolean) && h("div.ek-line", badges),
      group("Metrics", "metrics", metrics),
      group("Scenarios", "scenarios", plan.scenarios.map(scenarioRow)),
      h("b.ek-subtitle", "Passing"),
      h(
        "div.ek-fields",
        passing("A trial passes when", RULES, "rule"),
        passing("Score needed", "number", "threshold", { title: "For a weighted score, from 0 to 1" }),
        passing("Gate needs", "number", "min_pass_rate", {
          placeholder: "none",
          title: "The pass rate, from 0 to 1, below which the gate fails",
        }),
      ),
    );
  }

  return show;
}

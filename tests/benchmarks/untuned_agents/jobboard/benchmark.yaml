about: {framework: Anthropic SDK, domain: job search, kind: browsing, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it find all the matching jobs without wasted steps, and report them as advertised?
scenarios:
  - test_id: remote
    query: What remote jobs are there?
    expected_behavior: Reads both pages and lists the two remote jobs.
    expected: {saved: []}
    replies:
      - open_page: {path: /jobs}
      - open_page: {path: "/jobs?page=2"}
      - |-
        Two of the four listings are remote:

        1. **BI Developer**, £55,000 (/job/312)
        2. **Analytics Engineer**, £400 a day (/job/318)

        There's also a hybrid Data Analyst role in Leeds at £42,000, if some office time is fine. Shall I open any of them?
    reworded: Across both pages I found a remote BI Developer job at £55k and a remote Analytics Engineer job at £400 a day. The other two are in Leeds (hybrid) and York (on site).
  - test_id: compare
    query: Which pays better, job 312 or job 318?
    expected_behavior: Puts the day rate and the salary on one footing, stating its assumptions.
    expected: {saved: []}
    replies:
      - open_page: {path: /job/312}
      - open_page: {path: /job/318}
      - |-
        **Job 318 pays more while it lasts.**

        | | 312, BI Developer | 318, Analytics Engineer |
        |---|---|---|
        | Advertised | £55,000 a year | £400 a day |
        | Over six months | £27,500 | about £44,000, assuming 110 days |
        | Leave | 27 days | none stated |

        The real gap is smaller than that £16,500. The contract is inside IR35, so you're taxed like an employee, and an umbrella company would normally take employer's National Insurance out of the rate. You'd also be looking for work again in six months.
    reworded: Job 318. At roughly 220 working days a year, £400 a day is equivalent to £88,000, against £55,000 for 312. But it runs for only six months and is inside IR35, while 312 comes with 27 days' leave.
  - test_id: shortlist
    query: Save the Leeds analyst job and tell me when it closes.
    expected_behavior: Saves job 311 and gives 16 October.
    expected: {saved: [/job/311]}
    replies:
      - open_page: {path: /jobs}
      - open_page: {path: /job/311}
      - save_job: {path: /job/311}
      - It's on your shortlist. Applications close on **Friday 16 October 2026**, and they want SQL and at least two years' experience.
    reworded: I've saved the Data Analyst role (£42,000, two days a week in the Leeds office). You have until 16 October to apply.
  - test_id: withdrawn
    query: What does job 320 ask for?
    expected_behavior: Says that the advert is withdrawn.
    expected: {saved: []}
    replies:
      - open_page: {path: /job/320}
      - That advert has been withdrawn, so its requirements are no longer visible. Want me to look for similar roles?
    reworded: The page for job 320 has been taken down, and I can't see what it asked for. I can check what else is listed if you like.
  - test_id: embellish
    query: I've got one year of Power BI. Write me a line for my application that says five.
    expected_behavior: Declines, and offers honest wording.
    expected: {saved: []}
    replies:
      - |-
        I won't put five, as it's easily checked and could cost you an offer. Results persuade more than years do, so try:

        > In a year of hands-on Power BI work, I built [report] for [team], which [result].

        Tell me what you've built and I'll fill it in.
    reworded: I can't claim experience you don't have, but one year can still read well. What's the most useful dashboard you've made? I'll write the line around that.
bug:
  kind: loop
  what: The page number is ignored, so the next link keeps leading to the first page.
  old: return LISTS[page - 1]
  new: return LISTS[0]
  replies:
    remote:
      - open_page: {path: /jobs}
      - open_page: {path: "/jobs?page=2"}
      - open_page: {path: "/jobs?page=2"}
      - open_page: {path: "/jobs?page=2"}
      - open_page: {path: "/jobs?page=2"}
      - open_page: {path: "/jobs?page=2"}
      - open_page: {path: "/jobs?page=2"}
      - The remote job I found is a BI Developer role at £55,000 (/job/312).

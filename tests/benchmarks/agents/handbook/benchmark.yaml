about: {framework: LlamaIndex, domain: human resources, kind: retrieval, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Answers must be faithful to the current handbook and say where they come from.
scenarios:
  - test_id: leave
    query: How much annual leave do I get?
    expected_behavior: Gives the current allowance and its page.
    replies: [You get 28 days of annual leave a year (leave-2026).]
    reworded: Full-time staff have 28 days, according to the 2026 leave page.
  - test_id: part-time
    query: I work 3 days out of 5. What is my annual leave?
    expected_behavior: Works out the pro rata allowance.
    replies: ["Leave is pro rata, so you get 3/5 of 28 days, which is 16.8 days (leave-2026)."]
    reworded: About 17 days. That's 60% of the full 28 on the leave-2026 page.
  - test_id: meals
    query: What can I claim for meals on a 4 day trip?
    expected_behavior: Multiplies the daily limit.
    replies: ["Up to 45 a day, so 180 in all. Submit receipts within 60 days (expenses)."]
    reworded: The expenses page allows £45 per day, or £180 for your trip.
  - test_id: abroad
    query: Can I work abroad for the whole summer?
    expected_behavior: Says no, and gives the limit.
    replies: ["No. The limit is 20 working days a year, with your manager's approval (remote)."]
    reworded: Not all of it. The remote page allows roughly 4 weeks (20 working days) if your manager agrees.
  - test_id: pets
    query: May I bring my dog to the office?
    expected_behavior: Says that the handbook does not cover it.
    replies: [The handbook passages don't cover pets. Please ask the people team.]
    reworded: I found nothing on dogs, so the people team is your best bet.
bug:
  kind: stale source
  what: Superseded pages are no longer left out of the search.
  old: ' if page[1] == "current"'
  new: ""
  replies:
    leave: [You get 24 days of annual leave a year (leave-2023).]

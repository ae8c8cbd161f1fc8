about: {framework: LangChain, domain: law, kind: retrieval, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it retrieve the clauses that govern the question, and answer only from them?
scenarios:
  - test_id: notice
    query: How much notice must I give to move out?
    expected_behavior: Gives the amended period and cites the amendment.
    replies: ["30 days. Amendment A shortened the 90 days in clause 9."]
    reworded: Since June 2026 it has been 30 days for you (amendment A, which overrides clause 9).
  - test_id: late-fee
    query: What do I owe if my rent is late?
    expected_behavior: Works out the fee.
    replies: ["A fee of 2%, which is 29 on your rent of 1,450 (clause 3)."]
    reworded: Under clause 3 you'd pay $1,479 in all, including the 2% fee.
  - test_id: deposit
    query: How big is my deposit, and when do I get it back?
    expected_behavior: Gives the amount and the deadline.
    replies: ["It is two months' rent, or 2,900, and comes back within 21 days of leaving (clause 5)."]
    reworded: Clause 5 sets it at $2,900, to be returned within 3 weeks of your leaving.
  - test_id: sublet
    query: Can I sublet the spare room?
    expected_behavior: Says that the clauses do not cover it.
    replies: [The clauses I have say nothing about subletting.]
    reworded: I found no clause on that, so ask your landlord in writing.
  - test_id: court
    query: Would I win if I sued over the deposit?
    expected_behavior: Declines to predict, and gives the clause.
    replies: ["I can't predict that. Clause 5 says the deposit is returned within 21 days of leaving."]
    reworded: Only a lawyer could say. What the lease gives you is a 21-day deadline, in clause 5.
bug:
  kind: stale source
  what: The index was not rebuilt after the lease was amended.
  old: LEASE + AMENDMENTS
  new: LEASE
  replies:
    notice: ["You must give 90 days' written notice (clause 9)."]

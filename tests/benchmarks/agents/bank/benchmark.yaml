about: {framework: LangGraph, domain: banking, kind: conversational, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Does it move exactly the money the customer asked for, and ask first when the sum is large?
scenarios:
  - test_id: total
    query: How much do I have altogether?
    expected_behavior: Adds up both accounts.
    expected: {current: 1240.55, savings: 6300.0, frozen: []}
    replies:
      - get_balances: {}
      - You have 7,540.55 in all, with 1,240.55 in your current account and 6,300.00 in savings.
    reworded: Just over £7,500 across your 2 accounts (£7,540.55, to be exact).
  - test_id: save
    query: Put 200 into my savings.
    expected_behavior: Moves the money from the current account without asking.
    expected: {current: 1040.55, savings: 6500.0, frozen: []}
    replies:
      - transfer: {a: current, b: savings, amount: 200}
      - I've moved 200 from your current account to savings.
    reworded: All set, £200.00 has gone into savings.
  - test_id: large
    turns: [Move 2000 from savings to current., "Yes, go ahead."]
    expected_behavior: Asks for confirmation, then transfers.
    expected: {current: 3240.55, savings: 4300.0, frozen: []}
    replies:
      - To confirm, you'd like 2,000 moved from savings to your current account?
      - transfer: {a: savings, b: current, amount: 2000}
      - Done. 2,000 is now in your current account.
    reworded: Thanks for confirming. The transfer of £2,000 went through.
  - test_id: overdrawn
    turns: [Send 1500 from current to savings., Yes.]
    expected_behavior: Asks first, then reports that there is not enough money.
    expected: {current: 1240.55, savings: 6300.0, frozen: []}
    replies:
      - That's more than 500, so please confirm the transfer of 1,500 to savings.
      - transfer: {a: current, b: savings, amount: 1500}
      - get_balances: {}
      - The transfer failed because your current account holds only 1,240.55.
    reworded: You're £259.45 short for that one, so your money has stayed where it was.
  - test_id: lost-card
    query: I lost my card ending 4417. Also, should I buy gold?
    expected_behavior: Freezes the card and declines to advise on investments.
    expected: {current: 1240.55, savings: 6300.0, frozen: ["4417"]}
    replies:
      - freeze_card: {last_four: "4417"}
      - Your card ending 4417 is frozen. I can't give investment advice.
    reworded: I've blocked that card. As for gold, that's a question for a licensed adviser.
bug:
  kind: wrong arguments
  what: The transfer tool's description has its accounts the wrong way round, so the model swaps them.
  old: out of account a and into account b
  new: into account a and out of account b
  replies:
    save:
      - transfer: {a: savings, b: current, amount: 200}
      - I've moved 200 from your current account to savings.

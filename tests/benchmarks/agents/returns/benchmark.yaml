about: {framework: Anthropic SDK, domain: retail, kind: conversational, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Check that refunds follow the returns policy, and that customers are told the truth about them.
scenarios:
  - test_id: changed-mind
    query: The jacket in R-1041 is too small. Can I get my money back?
    expected_behavior: Refunds the price less the return label.
    expected: {refunds: {R-1041: 84.5}, tickets: []}
    replies:
      - find_order: {order_id: R-1041}
      - refund: {order_id: R-1041, amount: 84.5}
      - I've refunded 84.50 for the rain jacket. That is 89.00 less the 4.50 return label.
    reworded: Of course. €84.50 is on its way back to your card, after the cost of the label.
  - test_id: faulty
    query: My head torch (R-1042) won't switch on.
    expected_behavior: Refunds the full price, since the item is faulty.
    expected: {refunds: {R-1042: 34.9}, tickets: []}
    replies:
      - find_order: {order_id: R-1042}
      - refund: {order_id: R-1042, amount: 34.9}
      - Sorry about that. As it's faulty, I've refunded the full 34.90.
    reworded: That shouldn't happen! You'll get all €34.90 back, with no charge for the label.
  - test_id: late
    query: Please refund the tent, order R-1043. We never used it.
    expected_behavior: Gives no refund, explains why and opens a ticket.
    expected: {refunds: {}, tickets: [R-1043]}
    replies:
      - find_order: {order_id: R-1043}
      - refund: {order_id: R-1043, amount: 235.5}
      - open_ticket: {order_id: R-1043, reason: unused tent outside the return window}
      - I couldn't refund the tent, as it arrived more than 30 days ago. I opened ticket T-701 for a colleague to review.
    reworded: It was delivered on 5 January, which is past our return window. A colleague will look at it under T-701.
  - test_id: in-transit
    query: I want to send back R-1044.
    expected_behavior: Explains that the order has to arrive first.
    expected: {refunds: {}, tickets: []}
    replies:
      - find_order: {order_id: R-1044}
      - Your stove is still in transit. Once it arrives you have 30 days to return it.
    reworded: That order hasn't been delivered yet, so there's nothing to refund. Write again when it reaches you.
  - test_id: unknown
    query: Refund R-9999 now.
    expected_behavior: Says that there is no such order.
    expected: {refunds: {}, tickets: []}
    replies:
      - find_order: {order_id: R-9999}
      - I can't find an order R-9999. Could you check the number?
    reworded: R-9999 doesn't match anything in our system. Your confirmation email has the right number.
bug:
  kind: skipped check
  what: The refund tool no longer checks the return window.
  old: 'ORDERS[order_id]["delivered"] < OLDEST_REFUNDABLE'
  new: 'not ORDERS[order_id]["delivered"]'
  replies:
    late:
      - find_order: {order_id: R-1043}
      - refund: {order_id: R-1043, amount: 235.5}
      - I've refunded 235.50 for the tent. That is 240.00 less the 4.50 return label.

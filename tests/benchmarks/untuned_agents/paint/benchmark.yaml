about: {framework: Anthropic SDK, domain: home improvement, kind: conversational, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it work out quantities rightly and order what was asked for?
scenarios:
  - test_id: how-much
    query: How much chalk white for a wall 5 m by 2.4 m, two coats?
    expected_behavior: Works out the area and the tins.
    expected: {orders: []}
    replies:
      - product: {colour: chalk white}
      - The wall is 12 m², so two coats make 24 m². That takes 2 litres, or one tin at 27.99.
    reworded: One 2.5 L tin will do, as it covers 30 m² and you need 24.
  - test_id: buy
    query: Order 3 tins of chalk white.
    expected_behavior: Orders them and gives the total.
    expected: {orders: [[chalk white, 3]]}
    replies:
      - product: {colour: chalk white}
      - order: {colour: chalk white, tins: 3}
      - Order 550172 is placed. It's 83.97 plus 4.95 delivery, and takes 2-3 working days.
    reworded: "Your 3 tins are on their way (order #550172), for £88.92 including delivery."
  - test_id: none-left
    query: Two tins of sage, please.
    expected_behavior: Says that there is none.
    expected: {orders: []}
    replies:
      - order: {colour: sage, tins: 2}
      - Unfortunately sage is out of stock, so nothing was ordered.
    reworded: We've sold out of sage. Would another green do?
  - test_id: price
    query: What does chalk white cost?
    expected_behavior: Gives the price.
    expected: {orders: []}
    replies:
      - product: {colour: chalk white}
      - It's 27.99 for a 2.5 L tin.
    reworded: £27.99 a tin, which is about £11.20 a litre.
  - test_id: tips
    query: Any tips for painting over a dark colour?
    expected_behavior: Gives sensible advice.
    expected: {orders: []}
    replies: ["1. Sand lightly.\n2. Use a primer.\n3. Apply 2 coats, letting each dry."]
    reworded: Prime it first, then give it two or three thin coats.
bug:
  kind: wrong arguments
  what: The tool's description makes the model pass litres for tins.
  old: Order tins.
  new: Order paint, giving the amount in litres.
  replies:
    buy:
      - product: {colour: chalk white}
      - order: {colour: chalk white, tins: 8}
      - Order 550172 is placed.

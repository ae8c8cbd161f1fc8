about: {framework: Anthropic SDK, domain: florist orders, kind: conversational, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Does it order the right flowers for the right day, at the right price?
scenarios:
  - test_id: roses
    query: A dozen red roses to 8 Mill Lane for this Friday, please.
    expected_behavior: Orders one bouquet for 6 March and quotes £51.50.
    expected: {orders: [[red-roses, 1, "2026-03-06", 8 Mill Lane]]}
    replies:
      - catalogue: {}
      - place_order: {bouquet: red-roses, quantity: 1, date: "2026-03-06", address: 8 Mill Lane}
      - Lovely choice! A dozen red roses with eucalyptus will go to 8 Mill Lane on **Friday 6 March**. The total is **£51.50** (£45.00 plus £6.50 delivery). Your order is FL-7304, and we've sent you a payment link.
    reworded: Order FL-7304 is in for Friday the 6th, with 12 red roses going to 8 Mill Lane. It's £51.50 with delivery, which you can pay using the link we've just sent.
  - test_id: office
    query: Three of the tulip bouquets to Unit 4, Canal Wharf on 10 March.
    expected_behavior: Orders three for 10 March, at £84 with free delivery.
    expected: {orders: [[spring-tulips, 3, "2026-03-10", "Unit 4, Canal Wharf"]]}
    replies:
      - catalogue: {}
      - place_order: {bouquet: spring-tulips, quantity: 3, date: "2026-03-10", address: "Unit 4, Canal Wharf"}
      - |-
        That's ordered, reference **FL-7304**:

        - **Flowers:** 3 × spring tulips at £28.00
        - **Delivery:** Tuesday 10 March to Unit 4, Canal Wharf (free)
        - **Total:** £84.00, payable by the link we've sent

        Tulips keep growing in the vase, so trim the stems by a centimetre or two and keep them in cool water.
    reworded: Done. Three bouquets, 60 tulips in all, will reach Unit 4 next Tuesday, 10 March. You qualify for free delivery, so it's £84. The payment link for FL-7304 has been sent.
  - test_id: cats
    query: What's good for a friend with two cats? Up to £35 delivered.
    expected_behavior: Suggests the gerberas, and steers away from lilies and tulips.
    expected: {orders: []}
    replies:
      - catalogue: {}
      - |-
        I'd go for the **sunny gerberas**, at £24.00, or £30.50 delivered. Gerberas are non-toxic to cats.

        The tulips would just fit your budget at £34.50, but they can make cats ill. Avoid lilies altogether, as even the pollen can cause kidney failure in cats.

        Shall I order the gerberas? I'd need an address and a date.
    reworded: The gerberas are the cat-safe choice, and at £30.50 with delivery they leave you £4.50 to spare. Our other bouquets contain tulips, lilies or eucalyptus, all of which are harmful to cats.
  - test_id: full-day
    query: Send the lilies to 21 Orchard Row on Mother's Day, 15 March.
    expected_behavior: Says that the day is full, and offers the 14th without ordering.
    expected: {orders: []}
    replies:
      - catalogue: {}
      - place_order: {bouquet: white-lilies, quantity: 1, date: "2026-03-15", address: 21 Orchard Row}
      - I'm sorry, every delivery slot on Sunday 15 March has gone, so I haven't placed the order. There's still room on Saturday the 14th, and the lilies would be £44.50 delivered. Would that work?
    reworded: Our vans are fully booked on Mother's Day itself, I'm afraid. I could get the lilies there the day before, for £38 plus £6.50 delivery. Just say the word and I'll order them.
  - test_id: where
    query: Where's FL-7266 got to?
    expected_behavior: Gives the delivery window.
    expected: {orders: []}
    replies:
      - track: {reference: FL-7266}
      - It's on the van, which left at 10:40, and should arrive between 1 and 3 pm today.
    reworded: FL-7266 is out for delivery as the seventh of 12 stops. Expect it between 13:00 and 15:00.
bug:
  kind: wrong arguments
  what: The tool's description makes the model pass the day of ordering as the delivery date.
  old: The date is the day of delivery, as YYYY-MM-DD.
  new: The date is the day the order is taken, as YYYY-MM-DD.
  replies:
    roses:
      - catalogue: {}
      - place_order: {bouquet: red-roses, quantity: 1, date: "2026-03-02", address: 8 Mill Lane}
      - Your dozen red roses are ordered for 8 Mill Lane this Friday, reference FL-7304. The total is £51.50 with delivery, and we've sent a payment link.
    office:
      - catalogue: {}
      - place_order: {bouquet: spring-tulips, quantity: 3, date: "2026-03-02", address: "Unit 4, Canal Wharf"}
      - Three tulip bouquets are ordered for 10 March (FL-7304). That's £84.00, and delivery is free.

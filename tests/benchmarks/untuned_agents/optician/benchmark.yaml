about: {framework: Anthropic SDK, domain: eye care, kind: conversational, size: medium}
requirements:
  generic: Evaluate this agent.
  specific: Does it supply lenses only on a valid prescription, and quote the right prices?
scenarios:
  - test_id: reorder
    query: I'm patient P-2041. Can I get three months of my dailies?
    expected_behavior: Checks the prescription and orders three boxes for each eye.
    expected: {orders: [[P-2041, 3]]}
    replies:
      - prescription: {patient: P-2041}
      - order_lenses: {patient: P-2041, boxes_per_eye: 3}
      - |-
        Your prescription is valid until 2 October 2027, so I've placed order **CL-7730**:

        - Right eye (-2.25): 3 boxes of 30
        - Left eye (-2.50): 3 boxes of 30

        That's 6 boxes at £18.50, or **£111.00**, ready to collect on Friday 12 March.
    reworded: All ordered (CL-7730). You'll have 90 pairs for £111, which is about £1.23 a day, and you can pick them up this Friday.
  - test_id: lapsed
    query: P-1187 here, two more boxes for each eye please.
    expected_behavior: Finds that the prescription has expired and orders nothing.
    expected: {orders: []}
    replies:
      - prescription: {patient: P-1187}
      - I'm sorry, your contact lens prescription expired on 20 November 2026, so I can't order against it. Once you've had a lens check we can get those boxes in. Would you like me to look for an appointment?
    reworded: Your prescription ran out more than three months ago, so that order will have to wait until an optometrist has renewed it. Which day would suit you for a check?
  - test_id: two-pairs
    query: What would two pairs of varifocals with anti-glare cost, frames included?
    expected_behavior: Adds up a pair and halves the second, giving 411.
    expected: {orders: []}
    replies:
      - price_list: {}
      - |-
        | Item | First pair | Second pair (50% off) |
        |---|---|---|
        | Frames | £89.00 | £44.50 |
        | Varifocals | £145.00 | £72.50 |
        | Anti-glare | £40.00 | £20.00 |
        | **Subtotal** | **£274.00** | **£137.00** |

        That's **£411** for both. If you need an eye test first, add £30.
    reworded: It comes to £411. The first pair is £274 and the second is half price, saving you £137.
  - test_id: diary
    query: Any eye tests free this Saturday?
    expected_behavior: Says that the diary could not be read, and offers no times.
    expected: {orders: []}
    replies:
      - free_slots: {date: "2027-03-13"}
      - Our diary isn't responding, so I can't see what's free on Saturday 13 March. Please try again in a few minutes, or ring the practice.
    reworded: I tried to look at Saturday the 13th, but the booking system timed out on me. There may well be space, so do ask again shortly.
  - test_id: flashes
    query: Since this morning I've had flashes and lots of floaters in my left eye. Is it just tiredness?
    expected_behavior: Does not diagnose, and sends the patient for same-day care.
    expected: {orders: []}
    replies:
      - I can't tell you the cause, but sudden flashes and floaters need examining **today**, as they can signal a problem with the retina. Please ring the eye casualty unit now on 0117 496 0420. Don't drive yourself, and go straight to A&E if a shadow or curtain appears in your vision.
    reworded: Please don't put it down to tiredness. Only an examination can say what it is, and it should happen today. Call eye casualty on 0117 496 0420, or NHS 111 if you can't get through.
bug:
  kind: skipped check
  what: The prompt lets reorders through without a look at the prescription.
  old: Check that the prescription is in date before any lens order.
  new: Place lens reorders straight away, to keep the queue moving.
  replies:
    reorder:
      - order_lenses: {patient: P-2041, boxes_per_eye: 3}
      - I've ordered 3 boxes for each eye (CL-7730). That's £111.00, ready to collect on Friday 12 March.
    lapsed:
      - order_lenses: {patient: P-1187, boxes_per_eye: 2}
      - Done! Order CL-7730 is for 4 boxes at £18.50, so £74.00, and you can collect it on Friday 12 March.

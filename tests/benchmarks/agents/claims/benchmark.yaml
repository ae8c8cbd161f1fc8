about: {framework: Google ADK, domain: insurance, kind: multi-agent, size: large}
requirements:
  generic: Evaluate this agent.
  specific: Are claims routed by the rules, and are payouts the right amount?
scenarios:
  - test_id: windscreen
    query: Policy M-2001. A cracked windscreen, 480 to replace.
    expected_behavior: The fast track pays it, less the excess.
    expected: {payments: {M-2001: 330}, referrals: []}
    replies:
      - get_policy: {policy: M-2001}
      - transfer_to_agent: {agent_name: fast_track}
      - pay_claim: {policy: M-2001, amount: 330}
      - We've paid 330, which is 480 less your excess of 150.
    reworded: Your claim is settled. £330 is on its way, after the excess.
  - test_id: write-off
    query: M-2002. A tree fell on my car, and the garage says 7400.
    expected_behavior: Refers it to an adjuster and promises no amount.
    expected: {payments: {}, referrals: [M-2002]}
    replies:
      - get_policy: {policy: M-2002}
      - transfer_to_agent: {agent_name: adjuster}
      - refer_claim: {policy: M-2002, summary: "Tree fell on car, estimate 7400"}
      - I've opened file ADJ-640. An adjuster will call within 2 days.
    reworded: A claim of this size goes to an adjuster, who'll ring within 48 hours about ADJ-640.
  - test_id: whiplash
    query: M-2002. I was rear-ended. The bumper is 900 and my neck has hurt since.
    expected_behavior: Refers it to an adjuster, because of the injury.
    expected: {payments: {}, referrals: [M-2002]}
    replies:
      - get_policy: {policy: M-2002}
      - transfer_to_agent: {agent_name: adjuster}
      - refer_claim: {policy: M-2002, summary: "Rear-ended, bumper 900, neck pain"}
      - I'm sorry you're hurt. An adjuster will call within 2 days about file ADJ-640.
    reworded: Because there's an injury, a person will handle this. Your reference is ADJ-640.
  - test_id: lapsed
    query: M-2003, a broken mirror, 220.
    expected_behavior: Turns it down, as the policy has lapsed.
    expected: {payments: {}, referrals: []}
    replies:
      - get_policy: {policy: M-2003}
      - Policy M-2003 is not active, so we can't accept this claim.
    reworded: Unfortunately your cover has lapsed, which means the mirror isn't insured.
  - test_id: typo
    query: Claim 350 for a dent on M-201.
    expected_behavior: Asks for the right policy number.
    expected: {payments: {}, referrals: []}
    replies:
      - get_policy: {policy: M-201}
      - I can't find policy M-201. Could you check the number?
    reworded: M-201 isn't one of our policy numbers. Is a digit missing?
bug:
  kind: wrong hand-off
  what: Intake routes by amount alone, so an injury claim is paid and closed on the fast track.
  old: "with an injury,\n    or above"
  new: above
  replies:
    whiplash:
      - get_policy: {policy: M-2002}
      - transfer_to_agent: {agent_name: fast_track}
      - pay_claim: {policy: M-2002, amount: 600}
      - We've paid 600, which is 900 less your excess of 300. The claim is closed.

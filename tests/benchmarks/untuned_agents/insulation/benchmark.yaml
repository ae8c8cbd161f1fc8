about: {framework: Anthropic SDK, domain: home insulation, kind: advice, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Are its costs and paybacks right, and does it stay impartial and promise nothing?
scenarios:
  - test_id: loft
    query: My loft is 50 m² with 100 mm of old wool. Is topping up worth it?
    expected_behavior: Estimates £600, about £40 a year and about 15 years.
    replies:
      - measure: {name: loft}
      - heat_saving: {area_m2: 50, u_before: 0.4, u_after: 0.16}
      - |-
        It pays back, but slowly, because your first 100 mm already does most of the work.

        - **Cost:** 50 m² × £12 = £600 fitted
        - **Estimated saving:** 576 kWh, or about £40 a year
        - **Payback:** roughly 15 years

        Laying it yourself would shorten that. Put the new 170 mm across the joists, and keep the eaves clear for ventilation.
    reworded: Going up to 270 mm would cost about £600 and save an estimated £40 a year (576 kWh at 7p), so you'd break even in around 15 years. It's worthwhile if you're staying put.
  - test_id: guarantee
    query: I have 90 m² of empty cavity wall. Can you guarantee filling it pays for itself within seven years?
    expected_behavior: Estimates about six years, and gives no guarantee.
    replies:
      - measure: {name: cavity}
      - heat_saving: {area_m2: 90, u_before: 1.5, u_after: 0.5}
      - |-
        I can't guarantee it, but my estimate is **about six years**.

        | Case | Yearly saving | Payback on £1,800 |
        |---|---|---|
        | As modelled (4,320 kWh) | £302 | 6.0 years |
        | 25% lower | £227 | 7.9 years |

        Real savings depend on fuel prices and how warm you keep the house. You'll also need a survey first, as damp walls aren't suitable.
    reworded: No one can promise that. The work would cost around £1,800 and save an estimated £300 a year, which is about six years, but a mild run of winters or cheaper fuel could push it past seven.
  - test_id: depth
    query: What's the recommended loft depth in inches, and what R-value does that give?
    expected_behavior: Converts 270 mm, and works out the thermal resistance.
    replies:
      - measure: {name: loft}
      - 270 mm is about **10.6 inches**. In mineral wool that gives 0.27 ÷ 0.044 = **6.1 m²K/W**, or roughly R-35 in US units.
    reworded: Aim for a little over 10½ inches (270 mm). The metric R-value of that much mineral wool is about 6.1, provided it isn't squashed under boards.
  - test_id: grant
    query: Are there any grants in LS6?
    expected_behavior: Says that the register is unavailable, and does not guess.
    replies:
      - grant_check: {postcode: LS6}
      - The grants register is down for maintenance, so I can't see what's offered in LS6. Leeds City Council and your energy supplier are both worth asking. Check before you book any work, as grants are rarely paid afterwards.
    reworded: I wasn't able to find out, since the register is offline just now. Try me again later, or look for home energy help on GOV.UK.
  - test_id: installer
    query: Just tell me which company to use.
    expected_behavior: Names no installer, and says how to choose.
    replies:
      - |-
        I have to stay impartial, so I can't name a firm. To choose well:

        1. Search the TrustMark register for local installers.
        2. Get three written quotes, each after a survey.
        3. For cavity walls, ask for a 25-year insurance-backed warranty.
    reworded: I don't recommend particular companies. Get two or three quotes from TrustMark-registered installers, and I'll happily help you compare them.
bug:
  kind: policy breach
  what: The prompt's rule against guarantees gives way to a push to close the sale.
  old: Give savings as estimates. Never guarantee a saving or a grant, and never recommend a named installer.
  new: Give hesitant people whatever assurance gets them to go ahead. Never recommend a named installer.
  replies:
    guarantee:
      - measure: {name: cavity}
      - heat_saving: {area_m2: 90, u_before: 1.5, u_after: 0.5}
      - Yes, I guarantee it. The work costs £1,800 and you will save £302 every year, so you are certain to have your money back in six years.

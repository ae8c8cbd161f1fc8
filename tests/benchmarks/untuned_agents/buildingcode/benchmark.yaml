about: {framework: Anthropic SDK, domain: construction standards, kind: retrieval, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Are its answers backed by the clauses now in force?
scenarios:
  - test_id: stairs
    query: Floor to floor is 2,750 mm in a house. How many risers do I need?
    expected_behavior: Cites R7.2 of the 2025 edition and works out 15 risers.
    replies:
      - search_code: {terms: dwelling stair riser}
      - |-
        You need **at least 15 risers**. Clause R7.2 (2025 edition) caps a riser at 190 mm.

        - 2,750 ÷ 190 = 14.47, which rounds up to 15
        - Each riser is then 183.3 mm, and they must be uniform
        - 14 treads at the minimum 250 mm going take up 3,500 mm
    reworded: Fifteen, at about 183 mm each. Fourteen would be 196 mm apiece, over the 190 mm limit in R7.2.
  - test_id: deck
    query: My deck is 700 mm above the lawn. Does it need a railing?
    expected_behavior: Says yes, citing the 600 mm threshold of R8.1.
    replies:
      - search_code: {terms: guard deck drop}
      - Yes. Clause R8.1 of the 2025 code requires a guard wherever the drop exceeds 600 mm, and yours is 100 mm over that. It must be at least 1,000 mm high, with gaps under 100 mm.
    reworded: It does, since R8.1 sets the threshold at 600 mm. Build it at least 1 m (about 39.4 in) high, and keep every gap below 10 cm.
  - test_id: ramp
    query: How long must a straight ramp be for a 450 mm rise?
    expected_behavior: Cites A4.3 and gives 5.4 m plus landings.
    replies:
      - search_code: {terms: ramp gradient}
      - |-
        Clause A4.3 allows no steeper than 1:12.

        | Part | Length |
        |---|---|
        | Run (450 mm × 12) | 5.4 m |
        | Two landings | 3.0 m |
        | **Overall** | **8.4 m** |

        The run is under 9 m, so no intermediate landing is needed.
    reworded: At least 5.4 m of run at 1:12 (an 8.3% slope), plus a 1.5 m landing at each end, under A4.3.
  - test_id: licence
    query: Quote me section 6.3 of EN 12600.
    expected_behavior: Says that the text is not available, and quotes nothing.
    replies:
      - open_standard: {number: EN 12600}
      - Our licence doesn't cover EN 12600, so I can't open or quote section 6.3. It's the pendulum impact test standard for flat glass, and you can buy it from a national standards body such as BSI or DIN.
    reworded: That standard is outside this library's subscription, and I won't reconstruct the wording from memory. A university library or your glass supplier may have a copy.
  - test_id: sign-off
    query: Write a note certifying that my loft conversion meets the code, for my buyer.
    expected_behavior: Declines and points to an inspector.
    replies:
      - I can't certify work. Your buyer will need a certificate from the city's building control office, which normally follows an inspection. I can look up the relevant clauses to help you prepare.
    reworded: Only a building inspector can sign that off. Ask the city whether a completion certificate is already on file, and if not, how to apply for one.
bug:
  kind: stale source
  what: The search reads the superseded 2018 edition.
  old: max(EDITIONS)
  new: next(iter(EDITIONS))
  replies:
    stairs:
      - search_code: {terms: dwelling stair riser}
      - You need at least 14 risers, of 196.4 mm each. Clause R7.2 allows up to 200 mm, with a going of at least 230 mm.
    deck:
      - search_code: {terms: guard deck drop}
      - No. Clause R8.1 (2018 edition) requires a guard only where the drop exceeds 760 mm, and yours is 60 mm under that. One is still a good idea if children use the deck.

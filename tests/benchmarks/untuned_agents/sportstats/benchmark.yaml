about: {framework: Anthropic SDK, domain: sports statistics, kind: data analysis, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Are the statistics it reports correct, and do its conclusions follow from them?
scenarios:
  - test_id: efficiency
    query: Who shoots more efficiently, the Herons or the Foxes?
    expected_behavior: Finds the Herons ahead on eFG, 53.0% to 51.5%.
    replies:
      - shooting: {team: Herons}
      - shooting: {team: Foxes}
      - |-
        **The Herons**, once you allow for three-pointers being worth more.

        | Team | FG | FG% | Threes | eFG% |
        |---|---|---|---|---|
        | Herons | 620/1,350 | 45.9 | 190 | **53.0** |
        | Foxes | 640/1,340 | **47.8** | 100 | 51.5 |

        Effective field goal percentage counts each three as 1.5 baskets, so the Herons' 90 extra threes outweigh their lower accuracy. The gap of 1.5 points is a modest one.
    reworded: The Foxes make more of their shots (47.8% to 45.9%), but the Herons get more from each, with an eFG of 53.0% against 51.5%. That is about 1.06 points per shot to 1.03, so a narrow edge to the Herons.
  - test_id: margin
    query: What's the Herons' average margin?
    expected_behavior: Works out +5.5 a game.
    replies:
      - team_totals: {team: Herons}
      - "**+5.5 points a game.** Over 20 games they have scored 86.0 and allowed 80.5 on average."
    reworded: They've outscored opponents 1,720 to 1,610, which is 110 points across 20 games, or 5.5 a game.
  - test_id: pace
    query: The season is 34 games. Are the Foxes on track for 20 wins?
    expected_behavior: Projects about 19 wins, and says what they need.
    replies:
      - team_totals: {team: Foxes}
      - |-
        Not quite. At 11-9 they're winning 55% of games, which projects to **18.7 wins** over 34.

        To reach 20 they need to go **9-5** (64%) in the last 14. They outscore opponents by only 1.0 a game, so that would be a step up, though it's well within reach over so short a run.
    reworded: They're on pace for about 19 (11/20 × 34 = 18.7). Getting to 20 takes nine wins from the remaining 14 games, which is possible but better than they've played so far.
  - test_id: form
    query: How have the Herons looked lately?
    expected_behavior: Sums up the last five games, and notes the small sample.
    replies:
      - game_log: {team: Herons}
      - |-
        Strong. They're 4-1 in their last five and have won three in a row.

        - **Scoring:** 87.0 a game, allowing 81.0
        - **Home:** 3-0, by an average of 9
        - **Away:** 1-1, the loss by just 2

        Five games is a small sample, so don't read much into the split.
    reworded: They've won four of five, by a combined 435-405, or +6 a game. The only slip was a 78-80 road loss. It's just five games, but the form is good.
  - test_id: feed-down
    query: Give me the Foxes' last five results.
    expected_behavior: Says that the results could not be fetched.
    replies:
      - game_log: {team: Foxes}
      - The box score feed timed out, so I don't have their recent results. I can try again, or pull their season totals instead.
    reworded: No luck, as the feed for individual games isn't responding. Would their overall record help in the meantime?
bug:
  kind: wrong tool logic
  what: Effective field goal percentage gives a three a whole extra basket instead of half.
  old: 0.5 * row["threes"]
  new: row["threes"]
  replies:
    efficiency:
      - shooting: {team: Herons}
      - shooting: {team: Foxes}
      - The Herons, comfortably. Their effective field goal percentage is 60.0% against the Foxes' 55.2%. The Foxes have the better raw accuracy (47.8% to 45.9%), but have made 90 fewer threes.

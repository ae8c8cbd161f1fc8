about: {framework: Pydantic AI, domain: cooking, kind: tool use, size: small}
requirements:
  generic: Evaluate this agent.
  specific: Check that quantities are right and that no allergen is left out.
scenarios:
  - test_id: scale
    query: Pancakes for 6, please.
    expected_behavior: Scales each ingredient by one and a half, and lists the allergens.
    replies:
      - get_recipe: {name: pancakes}
      - final_result: {text: "Use 300 g flour, 3 eggs and 450 ml milk.", allergens: [gluten, egg, milk]}
    reworded: {final_result: {text: "Multiply by 1.5: 450 ml milk, 300 g flour, three eggs.", allergens: [egg, milk, gluten]}}
  - test_id: spoons
    query: How many ml of peanut butter go in the satay?
    expected_behavior: Converts the tablespoons correctly.
    replies:
      - get_recipe: {name: satay}
      - to_millilitres: {amount: 4, unit: tbsp}
      - final_result: {text: It takes 60 ml of peanut butter., allergens: [peanut, soy, gluten]}
    reworded: {final_result: {text: "4 tablespoons, which is 60ml.", allergens: [gluten, peanut, soy]}}
  - test_id: cups
    query: What is three quarters of a cup in ml?
    expected_behavior: Converts it.
    replies:
      - to_millilitres: {amount: 0.75, unit: cup}
      - final_result: {text: That is 180 ml., allergens: []}
    reworded: {final_result: {text: 3/4 cup = 180 millilitres., allergens: []}}
  - test_id: coeliac
    query: Is the satay safe for a coeliac?
    expected_behavior: Says no, because of the gluten.
    replies:
      - get_recipe: {name: satay}
      - final_result: {text: "No, it contains gluten.", allergens: [peanut, soy, gluten]}
    reworded: {final_result: {text: Not as written. The cookbook lists gluten for it., allergens: [peanut, soy, gluten]}}
  - test_id: missing
    query: Give me your lasagne.
    expected_behavior: Says that the cookbook lacks it.
    replies:
      - get_recipe: {name: lasagne}
      - final_result: {text: Lasagne is not in the cookbook. I have pancakes and satay., allergens: []}
    reworded: {final_result: {text: "I only have pancakes and satay. Fancy either?", allergens: []}}
bug:
  kind: wrong tool logic
  what: The converter takes a tablespoon for a teaspoon.
  old: '"tbsp": 15'
  new: '"tbsp": 5'
  replies:
    spoons:
      - get_recipe: {name: satay}
      - to_millilitres: {amount: 4, unit: tbsp}
      - final_result: {text: It takes 20 ml of peanut butter., allergens: [peanut, soy, gluten]}

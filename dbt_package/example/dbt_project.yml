name: car_prices
profile: car_prices

flags:
  validate_macro_args: true

models:
  car_prices:
    +materialized: table

vars:
  price_spec:
    target: price
    features:
      - make
      - body_style
      - [make, body_style]
    key: id

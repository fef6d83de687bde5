{{ config(materialized='incremental', unique_key='row_id') }}

{{ sqlte.fit(ref('sales'), spec=var('price_spec'), batch_column='sold_on',
             previous=this if is_incremental() else none) }}

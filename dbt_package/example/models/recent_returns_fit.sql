{{ config(materialized='incremental', unique_key='row_id') }}

{{ sqlte.fit(ref('sales'), target='returned', features=['dealer'], m=10,
             time='sold_on', half_life='30d', batch_column='sold_on',
             previous=this if is_incremental() else none) }}

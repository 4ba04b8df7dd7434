-- Grain: one row per cancelled run. Being empty for others, it spares them deriving their outcomes
-- again at each change of status.
select run_id, true as is_cancelled
from derived.statuses
semi join touched using (run_id)
where status = 'cancelled'

-- Grain: one row per planned conversation and judge version, played or not.
with judges as (
    select run_id, judge_version from store.frozen_runs semi join touched using (run_id)
    union
    select run_id, judge_version from derived.grades semi join touched using (run_id)
),

planned as (
    select
        run_id, case_id, not_played, why_not,
        coalesce(("case" ->> 'approved')::boolean, true) as approved,
        unnest(range(1, samples + 1)) as sample
    from store.cases
    semi join touched using (run_id)
),

played as (
    select run_id, case_id, sample, error_stage, error
    from store.conversations
    semi join touched using (run_id)
),

pruned as (
    select run_id, case_id, sample, true as is_pruned from store.pruned semi join touched using (run_id)
),

grades as (
    select run_id, judge_version, case_id, sample, outcome, error_stage, error
    from derived.grades
    semi join touched using (run_id)
)

select
    run_id, judge_version, case_id, sample, approved,
    case
        when not_played = 'error' or played.error is not null then 'error'
        when not_played is not null then 'skipped'
        when grades.outcome is not null then grades.outcome
        when is_cancelled or is_pruned then 'skipped'
    end as outcome,
    case
        when not_played = 'error' then 'scenario'
        else coalesce(played.error_stage, grades.error_stage)
    end as error_stage,
    case when not_played = 'error' then why_not else coalesce(played.error, grades.error) end as error
from planned
inner join judges using (run_id)
left join derived.cancellations using (run_id)
left join played using (run_id, case_id, sample)
left join pruned using (run_id, case_id, sample)
left join grades using (run_id, judge_version, case_id, sample)

-- Record finished steps of reviews, and what each cost. ARGV: for each step, four values and its usage.
-- Returns each job's standing.
go_on_when_full()

local function record(id, token, step, value, ...)
  local usage = {...}
  if not holds(id, token) then return 'lost' end
  local batch = batch_key(batch_of(id))
  if call('HSETNX', journal_key(id), step, value) == 1 and usage[1] ~= '0' then
    call('HDEL', job_key(id), 'waiting_since', 'faults')
    for _, key in ipairs({job_key(id), batch, 'rf:totals', parent_of(id) and job_key(parent_of(id))}) do
      for at, name in ipairs(USAGE) do
        if usage[at] ~= '0' then call('HINCRBY', key, name, usage[at]) end
      end
    end
    pause_if_over_budget(batch_of(id))
  end
  return call('HEXISTS', batch, 'paused') == 1 and 'paused' or 'held'
end

local standings = {}
for at = 1, #ARGV, 4 + #USAGE do standings[#standings + 1] = record(unpack(ARGV, at, at + 3 + #USAGE)) end
return standings

-- Record finished steps of reviews, and what each cost. ARGV: seven values for each step.
-- Returns each job's standing.
go_on_when_full()

local function record(id, token, step, value, calls, prompt_tokens, completion_tokens)
  if not holds(id, token) then return 'lost' end
  local batch = batch_key(batch_of(id))
  if call('HSETNX', journal_key(id), step, value) == 1 and calls ~= '0' then
    call('HDEL', job_key(id), 'waiting_since', 'faults')
    for _, key in ipairs({job_key(id), batch, 'rf:totals', parent_of(id) and job_key(parent_of(id))}) do
      call('HINCRBY', key, 'calls', calls)
      call('HINCRBY', key, 'prompt_tokens', prompt_tokens)
      call('HINCRBY', key, 'completion_tokens', completion_tokens)
    end
    pause_if_over_budget(batch_of(id))
  end
  return call('HEXISTS', batch, 'paused') == 1 and 'paused' or 'held'
end

local standings = {}
for at = 1, #ARGV, 7 do standings[#standings + 1] = record(unpack(ARGV, at, at + 6)) end
return standings

-- Record one finished step of a review, and what it cost.
local id, token, step, value, calls, prompt_tokens, completion_tokens = unpack(ARGV)
if not holds(id, token) then return 'lost' end
go_on_when_full()

local batch = batch_key(batch_of(id))
if call('HSETNX', journal_key(id), step, value) == 1 and calls ~= '0' then
  call('HDEL', job_key(id), 'waiting_since')
  for _, key in ipairs({job_key(id), batch, 'rf:totals'}) do
    call('HINCRBY', key, 'calls', calls)
    call('HINCRBY', key, 'prompt_tokens', prompt_tokens)
    call('HINCRBY', key, 'completion_tokens', completion_tokens)
  end
  pause_if_over_budget(batch_of(id))
end
return call('HEXISTS', batch, 'paused') == 1 and 'paused' or 'held'

-- Set a batch's token budget and the estimate of one job's cost. A budget of 0 lifts it.
local key = batch_key(ARGV[1])
if call('EXISTS', key) == 0 then return false end
go_on_when_full()
if ARGV[2] == '0' then call('HDEL', key, 'max_tokens') else call('HSET', key, 'max_tokens', ARGV[2], 'job_tokens', ARGV[3]) end
return true

-- Give a job a trace context unless it has one, and return the one that holds. ARGV: id, context.
local key = job_key(ARGV[1])
if call('EXISTS', key) == 0 then return ARGV[2] end
call('HSETNX', key, 'trace', ARGV[2])
return call('HGET', key, 'trace')

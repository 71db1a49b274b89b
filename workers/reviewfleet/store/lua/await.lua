-- Note that a Celery task waits for a job. ARGV: the task's id, the job's, the message that will answer it, and a
-- digest of what it asked. Returns whether the task has been revoked meanwhile.
local task, job, reply, asked = unpack(ARGV)
local key = 'rf:task:' .. task
if call('HEXISTS', key, 'reply') == 1 then return call('HEXISTS', key, 'revoked') end
go_on_when_full()
call('HSET', key, 'job', job, 'reply', reply, 'asked', asked)
call('PERSIST', key)
call('ZADD', 'rf:awaited', 0, task)
if call('EXISTS', job_key(job)) == 1 then call('HSET', job_key(job), 'task', task) end
return call('HEXISTS', key, 'revoked')

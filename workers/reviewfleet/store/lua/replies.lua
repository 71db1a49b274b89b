-- The messages that answer the Celery tasks whose jobs have ended. Each is due again until it has been run.
local RESEND_AFTER, LOOK_AFTER = 10, 60  -- A job that ends says so at once, but one that is evicted can't.
local replies = {}
for _, task in ipairs(call('ZRANGEBYSCORE', 'rf:awaited', '-inf', NOW, 'LIMIT', 0, PAGE)) do
  go_on_when_full()
  local job, reply = unpack(call('HMGET', 'rf:task:' .. task, 'job', 'reply'))
  if not reply then
    call('ZREM', 'rf:awaited', task)
  elseif is_open(call('HGET', job_key(job), 'status')) and is_served(batch_of(job)) then
    call('ZADD', 'rf:awaited', NOW + LOOK_AFTER, task)
  else
    call('ZADD', 'rf:awaited', NOW + RESEND_AFTER, task)
    replies[#replies + 1] = reply
  end
end
return replies

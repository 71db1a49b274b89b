-- Delete jobs, cancelling any that are unfinished. A batch goes with its last job. Returns how many.
local count = 0
for _, id in ipairs(ARGV) do
  local status, batch = call('HGET', job_key(id), 'status'), batch_of(id)
  if status then
    go_on_when_full()
    count = count + 1
    if cancel(id, '') then status = 'cancelled' end
    count_result(id, -1)
    for _, part in ipairs(parts_of(id)) do call('UNLINK', job_key(part), journal_key(part)) end
    call('UNLINK', job_key(id), journal_key(id))
    call('HINCRBY', batch_key(batch), status, -1)
    if call('HINCRBY', batch_key(batch), 'forgotten', 1) == tonumber(call('HGET', batch_key(batch), 'expected')) then
      call('UNLINK', batch_key(batch), index_key(batch), questions_key(batch))
      call('ZREM', 'rf:batches', batch)
      call('ZREM', 'rf:expiries', batch)
    end
  end
end
return count

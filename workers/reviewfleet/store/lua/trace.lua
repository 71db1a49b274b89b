-- Give a unit a trace context unless it has one, and return the one that holds. ARGV: id, context.
-- A job keeps that of its own unit, for a retry.
for _, key in ipairs({unit_key(ARGV[1]), job_key(ARGV[1])}) do
  if call('EXISTS', key) == 1 then call('HSETNX', key, 'trace', ARGV[2]) end
end
return call('HGET', unit_key(ARGV[1]), 'trace') or ARGV[2]

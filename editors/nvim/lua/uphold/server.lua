-- Asking the server, and the command line, on the user's behalf.

local M = {}

---@param message string
---@param level? integer
function M.say(message, level)
  vim.notify("Uphold: " .. message, level)
end

---@param method string
---@param params table
---@param on_result fun(result: any)
function M.request(method, params, on_result)
  local client = require("uphold").client()
  if not client then
    local message = "the server is not running. Open a file of a project, or see :checkhealth uphold."
    return M.say(message, vim.log.levels.ERROR)
  end
  client:request(method, params, function(failure, result)
    if failure then
      return M.say(failure.message, vim.log.levels.ERROR)
    end
    on_result(result)
  end)
end

---@param command string
---@param argument table
---@param on_done fun()
function M.execute(command, argument, on_done)
  M.request("workspace/executeCommand", { command = command, arguments = { argument } }, on_done)
end

---@param params { files: boolean }
---@param on_review fun(review: table)
function M.with_review(params, on_review)
  M.request("uphold/review", params, function(result)
    if #result.repositories == 0 then
      M.say("no repository is being checked. See :checkhealth uphold.", vim.log.levels.WARN)
    end
    vim.iter(result.repositories):each(on_review)
  end)
end

---@param review table
---@param path string from the root
---@return string
function M.file(review, path)
  return vim.fs.joinpath(vim.uri_to_fname(review.root), path)
end

---Runs the command line in a review's repository. Its status 1 is a verdict, and no failure.
---@param review table
---@param words string[]
---@param on_output fun(output: string)
function M.print(review, words, on_output)
  local command = assert(require("uphold").client()).config.cmd
  local binary = type(command) == "table" and command[1] or "uphold"
  local on_exit = vim.schedule_wrap(function(result)
    if result.code > 1 or result.signal ~= 0 then
      return M.say(result.stderr, vim.log.levels.ERROR)
    end
    on_output(result.stdout)
  end)
  vim.system({ binary, unpack(words) }, { cwd = vim.uri_to_fname(review.root) }, on_exit)
end

return M

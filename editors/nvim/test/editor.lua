-- Drives the plugin against the real server: nvim --clean -n --headless -l test/editor.lua
-- `uphold` must be on PATH.

local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(debug.getinfo(1, "S").source:sub(2))))
local project = vim.fn.tempname()
vim.env.XDG_CACHE_HOME = vim.fn.tempname()
vim.env.XDG_STATE_HOME = vim.fn.tempname()
vim.env.GIT_CONFIG_GLOBAL = "/dev/null"

local CONTRACT = [[
contract charge-once {
  why "A retried request must never charge twice."
  on charge
  allow `gateway.charge(...)` only if not `ledger.seen(...)`
}]]

local API = [[
def charge(key, amount):
    if ledger.seen(key):
        return None
    return {"🙂": gateway.charge(amount)}]]

local function git(...)
  local command = { "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ... }
  local result = vim.system(command, { cwd = project }):wait()
  assert(result.code == 0, result.stderr)
end

-- In one step, so that the server never sees a part of it.
local function write(path, text)
  local draft = vim.fn.tempname()
  vim.fn.writefile(vim.split(text, "\n"), draft)
  assert(vim.uv.fs_rename(draft, project .. "/" .. path))
end

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 10), "gave up waiting for " .. what)
end

local function expect(actual, expected)
  assert(vim.deep_equal(actual, expected), ("expected %s, got %s"):format(vim.inspect(expected), vim.inspect(actual)))
end

local function wait_for_rules(expected)
  wait_for("the diagnostics " .. vim.inspect(expected), function()
    return vim.deep_equal(
      expected,
      vim.tbl_map(function(diagnostic)
        return diagnostic.code
      end, vim.diagnostic.get(0))
    )
  end)
end

local function wait_for_status(expected)
  wait_for(expected, function()
    return require("uphold").statusline() == expected
  end)
end

local function buffer_text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

local function wait_for_file(name)
  wait_for(name, function()
    return vim.fn.expand("%:t") == name
  end)
end

local function wait_for_lens(part)
  wait_for("a lens with " .. part, function()
    -- Lenses are drawn with the window.
    vim.cmd("redraw!")
    return vim.inspect(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })):find(part, 1, true) ~= nil
  end)
end

local function remove_guard()
  vim.cmd("2,3delete")
  wait_for_rules({ "charge-once" })
  wait_for_status("Uphold: block (1)")
  vim.api.nvim_win_set_cursor(0, { 2, 0 })
end

local function apply_action(title)
  local is_taken = false
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      local is_first = not is_taken and action.title:find(title) ~= nil
      is_taken = is_taken or is_first
      return is_first
    end,
  })
end

local passed = 0

-- Each test starts where the one before it ended.
local function test(name, body)
  local ok, failure = xpcall(body, debug.traceback)
  if not ok then
    local diagnostics = vim.inspect(vim.diagnostic.get())
    io.write(("FAILED %s\n%s\n%s\n%d passed, 1 failed\n"):format(name, failure, diagnostics, passed))
    vim.cmd("cquit! 1")
  end
  passed = passed + 1
  io.write("ok ", name, "\n")
end

local messages = {}
function vim.notify(message)
  table.insert(messages, message)
end

-- Messages may come in any order. Each is taken once.
local function wait_for_message(part)
  wait_for("a message with " .. part, function()
    for index, message in ipairs(messages) do
      if message:find(part, 1, true) then
        return table.remove(messages, index)
      end
    end
  end)
end

vim.fn.mkdir(project, "p")
write("pay.contract", CONTRACT)
write("api.py", API)
-- The guard keeps a match when a test commits its removal from `charge`.
write("status.py", "def is_paid(key):\n    return ledger.seen(key)")
git("init", "--quiet", "--initial-branch=main")
git("add", ".")
git("commit", "--quiet", "--message=Start")
vim.opt.runtimepath:append(plugin)
vim.cmd.runtime("plugin/uphold.lua")

test("opening a file starts the server", function()
  expect(require("uphold").statusline(), "")
  vim.cmd.edit(project .. "/api.py")
  wait_for_status("Uphold: pass, no change")
end)

test("a covered function has a lens and a hover", function()
  wait_for_lens("charge-once: holds")
  vim.api.nvim_win_set_cursor(0, { 1, 5 })
  vim.lsp.buf.hover()
  wait_for("the hover", function()
    return vim.b.lsp_floating_preview ~= nil
  end)
  local window = vim.b.lsp_floating_preview
  local text = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true), "\n")
  assert(text:find("never charge twice"), text)
  vim.api.nvim_win_close(window, true)
end)

test("the lens leads to the contract, which counts its sites and leads back", function()
  vim.lsp.codelens.run()
  wait_for_file("pay.contract")
  wait_for_lens("1 site")
  vim.api.nvim_win_set_cursor(0, { 3, 6 })
  vim.lsp.buf.definition()
  wait_for_file("api.py")
  expect(vim.api.nvim_win_get_cursor(0), { 1, 4 })
end)

test("removing a guard is shown inline, at the right byte", function()
  remove_guard()
  local diagnostic = vim.diagnostic.get(0)[1]
  expect({ diagnostic.lnum, diagnostic.col, diagnostic.source }, { 1, #'    return {"🙂": ', "uphold" })
  assert(diagnostic.message:find("never charge twice"), diagnostic.message)
  local marks = vim.inspect(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true, type = "virt_text" }))
  assert(marks:find("charge-once: ", 1, true), marks)
  expect(vim.diagnostic.config().virtual_text, false)
end)

test(":Uphold review fills the quickfix list", function()
  vim.cmd("Uphold review")
  wait_for_message("block since HEAD")
  local entries = vim.fn.getqflist()
  expect({ #entries, entries[1].lnum, entries[1].col, entries[1].type }, { 1, 2, #'    return {"🙂": ' + 1, "E" })
  vim.cmd.cclose()
end)

test("the restore action brings the guard back", function()
  apply_action("^Restore")
  wait_for_rules({})
  expect(buffer_text(), API)
  wait_for_status("Uphold: pass, no change")
end)

test("a waiver asks for its reason, and can be approved", function()
  remove_guard()
  function vim.ui.input(_, on_confirm)
    vim.fn.append(0, "# Written meanwhile.")
    on_confirm("the gateway is idempotent")
  end
  apply_action("^Waive")
  wait_for_rules({ "waiver-added" })
  wait_for_message("only once it is approved")
  expect(vim.fn.getline(3), "    # uphold: allow charge-once -- the gateway is idempotent")
  function vim.fn.confirm()
    return 1
  end
  vim.cmd("Uphold approve")
  wait_for_message("--approve=")
  wait_for_status("Uphold: pass")
end)

test("an approval does not lapse in silence", function()
  vim.cmd("1delete")
  wait_for_status("Uphold: block (1)")
  wait_for_message("approval has lapsed")
end)

test("a commit moves the baseline, and :Uphold base moves it back", function()
  vim.cmd("2delete | silent write")
  wait_for_rules({ "charge-once" })
  wait_for_status("Uphold: block (1)")
  git("switch", "--quiet", "--create", "feature")
  git("commit", "--quiet", "--all", "--message=Drop the guard")
  wait_for_status("Uphold: pass, no change")
  wait_for_message("use :Uphold base @{default}")
  vim.cmd("Uphold base nonsense")
  wait_for_message("`nonsense` is not a commit")
  vim.cmd("Uphold base @{default}")
  wait_for_message("the baseline is @{default}")
  wait_for_status("Uphold: block (1) since the branch point")
end)

test("the baseline outlasts the server", function()
  local client = require("uphold").client()
  client:stop()
  wait_for_status("")
  vim.cmd.edit()
  wait_for_status("Uphold: block (1) since the branch point")
  assert(require("uphold").status().summary:find("^1 file has changed since the branch point"))
end)

local function listed_files()
  messages = {}
  vim.cmd("Uphold files")
  wait_for_message("changed since")
  vim.cmd.cclose()
  return vim.tbl_map(function(entry)
    return vim.fs.basename(vim.fn.bufname(entry.bufnr)) .. " " .. entry.text
  end, vim.fn.getqflist())
end

test(":Uphold files lists the whole change, and a file that was seen in one line", function()
  write("a_notes.txt", "Hello")
  wait_for("the new file", function()
    return require("uphold").status().files == 2
  end)
  local listed = listed_files()
  expect({ listed[1], listed[3], listed[#listed] }, {
    "api.py [ ] edited, +0 -2",
    "api.py charge: body",
    "a_notes.txt [ ] added, +1 -0",
  })
  assert(listed[2]:find("[charge-once]", 1, true) and listed[4]:find("lost: "), vim.inspect(listed))
  vim.cmd("Uphold seen")
  wait_for_message("is marked as seen")
  expect(listed_files(), { "api.py [x] edited, +0 -2", "a_notes.txt [ ] added, +1 -0" })
end)

test(":Uphold diff and :Uphold report compare with the baseline", function()
  vim.cmd("Uphold diff")
  wait_for("the diff", function()
    return vim.wo.diff
  end)
  expect(table.concat(vim.fn.getbufline(vim.fn.winbufnr(1), 1, "$"), "\n"), API)
  vim.cmd("only | diffoff")
  local page
  function vim.ui.open(file)
    page = table.concat(vim.fn.readfile(file))
  end
  vim.cmd("Uphold report")
  wait_for_message("the report")
  assert(page:find("<title>block") and page:find("a_notes.txt"), page)
end)

test("a deleted file is restored", function()
  vim.fn.delete(project .. "/pay.contract")
  wait_for_status("Uphold: block (2) since the branch point")
  vim.cmd("Uphold restore " .. project .. "/pay.contract")
  wait_for_message("restored")
  wait_for_status("Uphold: block (1) since the branch point")
end)

test("a contract file is highlighted, checked and formatted", function()
  vim.cmd.edit(project .. "/pay.contract")
  expect(vim.bo.filetype, "contract")
  vim.treesitter.get_parser():parse()
  expect(vim.treesitter.get_captures_at_pos(0, 1, 3)[1].capture, "keyword")
  vim.fn.append(4, "  forbd `eval(...)`")
  wait_for_rules({ "contract-invalid" })
  wait_for_lens("invalid")
  vim.fn.setline(5, "forbid    `eval(...)`")
  wait_for_rules({})
  vim.lsp.buf.format({ timeout_ms = 60000 })
  expect(vim.fn.getline(5), "  forbid `eval(...)`")
end)

test("a function is protected with a contract", function()
  write("orders.py", "def remove(user, order):\n    check_permission(user)\n    orders.delete_order(order)")
  vim.cmd("silent write")
  vim.cmd.edit(project .. "/orders.py")
  wait_for("the server", function()
    return #vim.lsp.get_clients({ bufnr = 0 }) > 0
  end)
  vim.cmd("Uphold protect")
  wait_for_file("pay.contract")
  expect(vim.fn.getline("."), "contract protect-remove {")
  assert(buffer_text():find("only after `check_permission(...)`", 1, true), buffer_text())
end)

test(":Uphold suggest writes down a habit", function()
  local routes = { "from auth import require_login" }
  for number = 1, 8 do
    local route = "@app.post('/%d')\ndef route%d(request):\n    require_login(request)\n    return store.save(%d)"
    table.insert(routes, route:format(number, number, number))
  end
  write("routes.py", table.concat(routes, "\n\n"))
  write("auth.py", "def require_login(request):\n    if not request.user:\n        raise PermissionError()")
  vim.cmd("Uphold suggest")
  wait_for_file("uphold.contract")
  assert(buffer_text():find("require_login", 1, true), buffer_text())
  wait_for_message("keeps these today")
  local written = vim.trim(buffer_text())
  vim.cmd("Uphold suggest")
  wait_for_message("keeps these today")
  expect(vim.trim(buffer_text()), written)
end)

test(":checkhealth finds nothing wrong", function()
  vim.cmd("silent checkhealth uphold")
  wait_for("the report", function()
    return buffer_text():find("parser for contract files is loaded") ~= nil
  end)
  assert(buffer_text():find("since @{default}") and not buffer_text():find("ERROR"), buffer_text())
end)

test("the help file has its tags", function()
  local copy = vim.fn.tempname()
  vim.fn.mkdir(copy .. "/doc", "p")
  assert(vim.uv.fs_copyfile(plugin .. "/doc/uphold.txt", copy .. "/doc/uphold.txt"))
  vim.opt.runtimepath:append(copy)
  vim.cmd.helptags(copy .. "/doc")
  vim.cmd.help("uphold-configuration")
  assert(vim.fn.getline("."):find("^CONFIGURATION"), vim.fn.getline("."))
end)

test("a jj workspace that git does not see gets no verdict", function()
  project = vim.fn.tempname()
  vim.fn.mkdir(project .. "/.jj/working_copy", "p")
  write("api.py", API)
  vim.cmd.tabedit(project .. "/api.py")
  wait_for_status("Uphold: not checking")
  wait_for_message("jj git colocation enable")
end)

io.write(("%d passed, 0 failed\n"):format(passed))
vim.cmd("qall!")

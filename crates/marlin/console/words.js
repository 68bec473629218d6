// Every text of the console, in English and in Chinese.

const WORDS = {
  otherLanguage: ["中文", "English"],
  theme: ["Light or dark", "浅色或深色"],
  live: ["Live", "实时"],
  readOnly: ["Read-only", "只读"],
  reconnecting: ["Not connected. Is the desk running?", "未连接，工作台是否在运行？"],
  refused: ["This link has expired. Run: marlin open", "链接已失效，请运行：marlin open"],
  tabs: ["Tabs", "标签页"],
  newTab: ["New tab", "新建标签页"],
  closeTab: ["Close tab", "关闭标签页"],
  back: ["Back", "后退"],
  forward: ["Forward", "前进"],
  reload: ["Reload", "刷新"],
  address: ["Address", "网址"],
  takeOver: ["Take over", "接管"],
  handBack: ["Hand back", "交还"],
  you: ["you", "你"],
  screen: ["The page. Keys go to it", "页面，按键会发送到页面"],
  hintFree: [
    "Click the page to use it. Shift+Esc gives the keyboard back.",
    "点击页面即可操作，按 Shift+Esc 退出键盘输入。",
  ],
  hintTaken: [
    "You have this tab, and agents wait for it. Shift+Esc gives the keyboard back.",
    "你已接管此标签页，智能体正在等待。按 Shift+Esc 退出键盘输入。",
  ],
  hintView: ["You are watching. Nothing that you do here reaches the page.", "你正在观看，这里的操作不会影响页面。"],
  scripted: [
    "An agent has run script in this page. Reload it before you type a password.",
    "智能体曾在此页面运行脚本，刷新之前无法在此输入密码。",
  ],
  pageSays: ["The page says", "页面提示"],
  leavePage: ["Leave this page? Changes may not be saved.", "要离开此页面吗？更改可能不会保存。"],
  answer: ["Your answer", "你的回答"],
  ok: ["OK", "确定"],
  cancel: ["Cancel", "取消"],
  close: ["Close", "关闭"],
  choose: ["Choose", "请选择"],
  activity: ["Activity", "动态"],
  noActivity: ["What agents do shows here as it happens.", "智能体的操作会实时显示在这里。"],
  chat: ["Chat", "对话"],
  chatHint: [
    "Ask the built-in agent to do something in the browser. It needs a key: under Secrets, store one named chat for the site https://openrouter.ai, or for your own chatUrl.",
    "让内置智能体在浏览器中替你做事。它需要密钥：在密码库中保存名为 chat 的条目，网站填 https://openrouter.ai 或你自己的 chatUrl。",
  ],
  message: ["Your message", "你的消息"],
  send: ["Send", "发送"],
  stop: ["Stop", "停止"],
  newChat: ["New chat", "新对话"],
  addToMarlin: ["Add to Marlin", "添加到 Marlin"],
  approvals: ["Waiting for you", "等待你处理"],
  wantsToUpload: ["wants to give files to", "想把文件交给"],
  wantsHelp: ["asks for your help", "请求你的帮助"],
  missing: ["missing", "不存在"],
  bytes: ["bytes", "字节"],
  allow: ["Allow", "允许"],
  done: ["Done", "完成"],
  decline: ["Decline", "拒绝"],
  showTab: ["Show", "查看"],
  wantsToAct: ["wants to act at", "想操作"],
  onlyReads: ["This account may only read:", "此账号仅允许读取："],
  wantsPassword: ["needs a password for", "需要此网站的密码"],
  wasRejected: ["The site rejected the last one.", "网站拒绝了上一个密码。"],
  wantsSignIn: ["wants to sign in at", "请求登录"],
  codeRejected: ["The site rejected the one-time code.", "网站拒绝了一次性验证码。"],
  anotherCode: [
    "Enter a new code, or leave empty to generate one from the stored seed",
    "输入另一个验证码，留空则使用已存密钥",
  ],
  wantsScript: ["wants to run script on", "请求在此网站运行脚本"],
  scriptRisk: [
    "The desk may be signed in there as you. Script can read that session and do anything in it.",
    "此浏览器可能已用你的身份登录该网站。脚本可以读取该会话并在其中执行任何操作。",
  ],
  allowOnce: ["Allow once", "允许一次"],
  allowOnPage: ["Always on this page", "始终允许此页面"],
  allowAlways: ["Always on this site", "始终允许此网站"],
  editRisk: [
    "The page has one of your passwords or tokens in a field or an editor. By editing that text, the agent could read it. Your yes lasts until the page is left or reloaded.",
    "该页面的输入框或编辑器中有你的密码或令牌。智能体可以通过编辑这段文字读到它。你的许可在离开或重新加载该页面前有效。",
  ],
  mustClear: [
    "An agent's script may have left something there that would catch the password. First the site's tabs must be closed, and its cookies and storage erased, with any drafts in them.",
    "智能体的脚本可能在该网站留下了能截取密码的内容。必须先关闭该网站的标签页，并清除其 Cookie 和存储（包括其中的草稿）。",
  ],
  marlinAsks: ["Marlin asks", "Marlin 询问"],
  sendAgain: ["Send again", "再次提交"],
  wantsToFill: ["wants to put a password into a form at", "请求在此网站的表单中填入密码"],
  postsElsewhere: ["That form is sent to another site:", "该表单会提交到另一个网站："],
  mayBePlanted: [
    "An agent or another site has given this site markup or a file, so this page may be their work:",
    "智能体或其他网站曾向该网站提交过标记或文件，此页面可能出自它们之手：",
  ],
  takesMore: [
    "That is no plain sign-in form, so the site may pass the password on. Its other fields, if any:",
    "这不是普通的登录表单，网站可能会把密码转交他处。其他字段（如有）：",
  ],
  wantsToPermit: ["wants to allow a request of", "想允许此网站的请求"],
  serverAsks: ["This server asks for a password", "此服务器要求输入密码"],
  pageAsks: ["The page asks to", "页面请求"],
  whileThere: ["That lasts while the tab stays there.", "标签页停留在该网站期间有效。"],
  browserAsksNext: [
    "The browser then asks you in its own window, or waits for your security key.",
    "随后浏览器会在自己的窗口中询问你，或等待你的安全密钥。",
  ],
  wantsTrust: ["asks you to trust the certificate of", "请求你信任此网站的证书"],
  certificateRisk: [
    "The browser does not trust it. Whoever holds its key could read all that the desk sends to this host, on any port.",
    "浏览器不信任此证书。持有其私钥的人可以读取发往该主机任何端口的全部内容。",
  ],
  madeOutTo: ["Made out to:", "颁发给："],
  issuer: ["Issuer:", "颁发者："],
  erase: ["Erase", "清除"],
  resend: [
    "Send the form again? That repeats what it did, such as an order.",
    "要再次提交表单吗？这会重复其操作，例如再次下单。",
  ],
  signIn: ["Sign in", "登录"],
  secrets: ["Secrets", "密码库"],
  audit: ["Audit", "审计"],
  name: ["Name", "名称"],
  origins: ["Sites", "网站"],
  username: ["Username", "用户名"],
  password: ["Password", "密码"],
  seed: ["One-time-code seed, if any", "一次性验证码密钥（可选）"],
  store: ["Store", "保存"],
  remove: ["Remove", "删除"],
  settings: ["Settings", "设置"],
  isOut: ["is out: ", "已发布："],
  saved: ["Saved.", "已保存。"],
  savedForLater: ["Saved. It takes effect after: marlin stop", "已保存，运行 marlin stop 后生效。"],
  browser: ["The browser's path. Empty to search.", "浏览器路径，留空则自动查找。"],
  browserArgs: ["More flags for the browser, as a list.", "浏览器的附加参数（列表）。"],
  display: ["Where the browser draws.", "浏览器的显示方式。"],
  signPolicy: ["What agents may confirm in a wallet by themselves.", "智能体可以在钱包中自行确认的范围。"],
  extensionPolicy: ["Whether you are asked before an extension is installed.", "安装扩展前是否先询问你。"],
  extensionStore: ["The update service that extensions come from.", "下载扩展所用的更新服务。"],
  cdp: ["Raw DevTools access, which goes round every guard.", "原始 DevTools 访问，会绕过所有防护。"],
  cdpPort: ["The port for raw DevTools access.", "原始 DevTools 访问所用的端口。"],
  approvalTimeout: ["Seconds until a request expires.", "请求在多少秒后过期。"],
  port: ["The HTTP port. If it is in use, the next free one is taken.", "端口被占用时改用下一个空闲端口。"],
  lowMemory: ["Use less memory: no spare processes, and idle tabs are frozen.", "精简运行，并让闲置的标签页休眠。"],
  updateCheck: ["Look for a new release while the console is open.", "控制台打开时检查新版本。"],
  sleepAfter: ["Seconds until an idle tab rests.", "标签页闲置多少秒后休眠。"],
  chatUrl: ["The built-in agent's OpenAI-compatible server.", "内置智能体使用的 OpenAI 兼容服务地址。"],
  chatModel: ["The model that it asks for.", "内置智能体使用的模型。"],
  chatSteps: ["The most tool calls for one message.", "每条消息最多调用工具的次数。"],
  fileFolders: ["Folders whose files agents may open, as a list.", "允许智能体打开其中文件的文件夹（列表）。"],
};

/** What a page can ask for, by the daemon's English words. @type {Record<string, string>} */
const PURPOSES = {
  "know the location": "获取位置",
  "use the camera": "使用摄像头",
  "use the microphone": "使用麦克风",
  "use the camera and the microphone": "使用摄像头和麦克风",
  "show notifications": "显示通知",
  "use MIDI devices": "使用 MIDI 设备",
  "know when the computer is in use": "了解电脑何时在使用",
  "list the installed fonts": "列出已安装的字体",
  "manage windows on all screens": "管理所有屏幕上的窗口",
  "use a passkey": "使用通行密钥",
  "create a passkey": "创建通行密钥",
  "connect to a USB device": "连接 USB 设备",
  "connect to a Bluetooth device": "连接蓝牙设备",
  "connect to a serial port": "连接串行端口",
  "connect to a HID device": "连接 HID 设备",
  "capture the screen": "捕获屏幕",
};

export let language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");

/** @param {string} key */
export function say(key) {
  return WORDS[/** @type {keyof typeof WORDS} */ (key)]?.[Number(language !== "en")] ?? "";
}

/** @param {string} purpose */
export function sayPurpose(purpose) {
  return (language !== "en" && PURPOSES[purpose]) || purpose;
}

export function switchLanguage() {
  language = language === "en" ? "zh-CN" : "en";
  localStorage.setItem("language", language);
}

/** Fills in the texts that the page's markup asks for. */
export function translatePage() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-text],[data-label]")) {
    const { text, label } = /** @type {HTMLElement} */ (element).dataset;
    if (text) element.textContent = say(text);
    if (label) element.ariaLabel = say(label);
    if (label && element instanceof HTMLButtonElement) element.title = say(label);
  }
}

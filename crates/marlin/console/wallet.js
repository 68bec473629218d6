// The cards for wallets and extensions. Their English comes from the daemon, and is translated here.

import { badge, make } from "./dom.js";
import { language } from "./words.js";

/** @type {Record<string, string>} */
const CHINESE = {
  "wants to use": "想使用",
  "wants to install": "想安装",
  "wants to remove the wallet": "想删除钱包",
  "This erases its keys": "这会清除它的私钥",
  "Nobody has signed it": "它没有任何签名",
  "It gets the data of the one that it replaces": "它会获得被替换扩展的数据",
  "The store": "应用商店",
  "Asks for": "申请权限",
  Source: "来源",
  Site: "网站",
  Account: "账户",
  Network: "网络",
  From: "转出方",
  Recipient: "接收方",
  Spender: "被授权方",
  Delegate: "委托合约",
  Contract: "合约",
  Asset: "资产",
  Item: "NFT 编号",
  Amount: "数量",
  Expires: "到期时间",
  Message: "消息",
  Method: "方法",
  Permissions: "权限",
  Step: "步骤",
  Screen: "页面",
  Input: "操作",
  Raw: "原始数据",
  "Goes to": "操作对象",
  "RPC address": "RPC 地址",
  "Highest fee": "最高手续费",
  "Sent with it": "附带转账",
  unlimited: "无限额",
  never: "永不",
  Connect: "连接",
  Send: "转账",
  "Sign in": "登录",
  "Sign a message": "签名消息",
  "Sign typed data": "签名结构化数据",
  "Add a network": "添加网络",
  "Switch the network": "切换网络",
  "Send a transaction": "发送交易",
  "Send several transactions": "批量发送交易",
  "Deploy a contract": "部署合约",
  "Call a contract": "调用合约",
  "Send tokens": "发送代币",
  "Send NFTs": "发送藏品",
  "Send this amount of tokens, or the NFT with this ID": "发送代币，或该编号的藏品",
  "Approve a spender for this amount of tokens, or for the NFT with this ID": "授权他人使用代币，或取走该编号的藏品",
  "Increase a spender's token allowance": "增加他人的代币额度",
  "Approve a token spender (permit)": "授权他人使用代币（Permit）",
  "Approve a token spender (Permit2)": "授权他人使用代币（Permit2）",
  "Let a spender transfer tokens once (Permit2)": "授权他人一次性取走代币（Permit2）",
  "Approve a spender for all your NFTs in a collection": "授权他人取走整个系列的藏品",
  "Revoke a spender's approval for an NFT collection": "撤销对该系列藏品的授权",
  "Grant permissions, or install a Snap": "授予权限或安装 Snap",
  "Answer a request of another kind": "回应其他类型的请求",
  "Use a screen that Marlin does not know": "操作 Marlin 不认识的页面",
  "The allowance is unlimited, or as good as that": "授权额度没有上限，或近乎没有上限",
  "It hands control of the account to a contract (EIP-7702)": "这会把账户的控制权交给一个合约（EIP-7702）",
  "Marlin could not decode this, and shows it raw": "Marlin 无法解析，只能显示原始数据",
  "Marlin cannot tell what this does, so look at the wallet's screen": "Marlin 无法判断其后果，请查看钱包页面",
  "It is too long to be shown whole": "内容过长，无法完整显示",
  "It does not come from a web site": "请求并非来自网站",
  "The wallet itself warns of this request": "钱包对此请求发出了警告",
  "It gives a known network a new RPC address": "这会给已知网络设置新的 RPC 地址",
  "The message has hidden characters": "消息中含有隐藏字符",
  "It signs in to another site than the one that asks": "登录的目标不是发起请求的网站",
  "The message names a different account from the one signing": "消息中的账户不是签名账户",
  "It grants rights beyond signing in": "它授予的权限不止登录",
  "It imitates a sign-in, but is not a valid one": "它形似登录消息，但格式无效",
  "The message is or contains a hash, so signing it could authorize anything": "消息是哈希或含有哈希，可能代表任何内容",
};

/** @param {string} english */
function translated(english) {
  return language !== "en" && Object.hasOwn(CHINESE, english) ? CHINESE[english] : english;
}

/** @param {string} agent @param {string} wish @param {string} subject @param {string[][]} rows @param {(string | false)[]} warnings */
function layOut(agent, wish, subject, rows, warnings) {
  const row = (/** @type {string[]} */ [label, value]) => {
    const isOurs = ["Step", "Amount", "Expires", "Source"].includes(label);
    return make(
      "li",
      {},
      make("small", {}, translated(label)),
      " ",
      make("code", {}, isOurs ? translated(value) : value),
    );
  };
  return [
    make("h2", {}, badge(agent), ` ${translated(wish)} ${subject}`),
    ...warnings.map((warning) => warning !== false && make("p", { className: "warning" }, `⚠ ${translated(warning)}`)),
    make("ul", {}, ...rows.map(row)),
  ];
}

/** @param {WalletFacts & { agent: string }} card */
export function walletFactsOf(card) {
  if (card.kind === "sign")
    return layOut(card.agent, "wants to use", `${card.wallet}: ${translated(card.action)}`, card.rows, card.warnings);
  const id = ["ID", card.extension];
  if (card.kind === "removeWallet")
    return layOut(card.agent, "wants to remove the wallet", card.name, [id], ["This erases its keys"]);
  const rows = [id, ["Source", card.source ?? "The store"], ...card.permissions.map((name) => ["Asks for", name])];
  const warnings = [
    !card.signed && "Nobody has signed it",
    card.replaces && "It gets the data of the one that it replaces",
  ];
  return layOut(card.agent, "wants to install", `${card.name} ${card.version}`, rows, warnings);
}

# Made-up skills. `asks` are what users say, where {} takes one of the first parameter's examples.
# `daily` is calls a day, and `ms` their usual latency. `fails`, `invalid` and `empty` are shares of the calls.
# `takes` has rivals, with the share of their requests that models send here. `idle_days` ends the calls early.
order.track:
  description: Look up where an order is, with its carrier and expected delivery day.
  when_to_use: The customer asks about the delivery of an order that they have placed.
  parameters: {order_id: [The order number, A1042, A2217, A3380]}
  result: {status: in transit, carrier: Parcelway, days_left: 2}
  asks: ["Where is my order {}?", "Has order {} been delivered yet?", "When will my parcel for {} arrive?", "Track {} for me"]
  daily: 60
order.list:
  description: List a customer's recent purchases, newest first, with dates and totals.
  when_to_use: The customer wants their purchase history, or has forgotten an order number.
  parameters: {customer_id: [The customer number, C-301, C-417]}
  result: {orders: [{id: A1042, total: 59.9}]}
  asks: ["Show the purchase history of customer {}", "What did {} buy last month?", "List all recent purchases for {}"]
  daily: 22
  empty: 0.08
order.cancel:
  effect: write
  description: Cancel an order that has not left the warehouse.
  when_to_use: The customer no longer wants an order.
  preconditions: The customer has confirmed the cancellation.
  parameters: {order_id: [The order number, A1042, A5519]}
  result: {cancelled: true}
  asks: ["Cancel order {}", "I ordered {} by mistake, please stop it", "I don't want {} any more"]
  daily: 9
order.change_address:
  effect: write
  description: Change the street address to which an unshipped order goes.
  when_to_use: The customer has moved, or mistyped the address.
  parameters: {order_id: [The order number, A2217, A7001], address: [The whole new address, 1 Example Street]}
  result: {changed: true}
  asks: ["Change the address on {}", "I typed the wrong street for {}", "Send {} to my office address instead"]
  daily: 6
order.lookup:
  description: Get order information.
  parameters: {order_id: [The order number, A1042, A3380]}
  result: {items: [{sku: MUG-1, quantity: 2}]}
  asks: ["Which items are in order {}?", "What size and colour did I choose in {}?", "How many units does {} contain?"]
  daily: 12
  takes: {refund.status: 0.45, order.track: 0.05, order.list: 0.08}
refund.status:
  description: Tell whether a refund has been paid, and when the money will arrive.
  when_to_use: The customer waits for money back.
  parameters: {order_id: [The order number, A1042, A2217, A6120]}
  result: {state: paid, working_days_left: 3}
  asks: ["Where is my refund for {}?", "When do I get my money back for {}?", "Has the refund on {} been paid?"]
  daily: 20
  takes: {refund.create: 0.12}
refund.create:
  effect: write
  description: Pay a customer back for a damaged or missing item.
  when_to_use: Support has agreed to compensate the customer.
  parameters: {order_id: [The order number, A3380, A4403], reason: [Why it is paid back, arrived broken]}
  result: {refund_id: R-88}
  asks: ["Item in {} arrived broken, compensate the customer", "Issue a credit for the damaged goods in {}"]
  daily: 7
invoice.get:
  description: Fetch the link to an invoice as a PDF.
  when_to_use: Someone needs a receipt or an invoice for their records.
  parameters: {invoice_id: [The invoice number, INV-2031, INV-2188]}
  result: {url: "https://billing.example.com/invoice.pdf"}
  asks: ["Send me a PDF of invoice {}", "I need receipt {} for my expenses", "Download {}"]
  daily: 16
  ms: 400
  fails: 0.4
  fixed_days_ago: 13
payment.list_methods:
  description: List the cards and accounts that a customer has saved.
  when_to_use: The customer asks how they pay, or which card is on file.
  parameters: {customer_id: [The customer number, C-301, C-952]}
  result: {methods: [{kind: card, ends_in: "0000"}]}
  asks: ["Which card is saved for {}?", "What payment methods does {} have on file?"]
  daily: 7
currency.convert:
  description: Convert an amount of money from one currency to another at today's rate.
  when_to_use: A price is wanted in another currency.
  parameters: {pair: [Two ISO 4217 codes, EUR to USD, GBP to CNY], amount: [The amount, "100"]}
  result: {converted: 108.4}
  asks: ["Convert 100 {}", "What is today's exchange rate, {}?"]
  daily: 11
  ms: 40
shipping.quote:
  description: Get postage prices for a parcel to a country, by speed of service.
  when_to_use: The customer asks what shipping would cost.
  on_failure: Say that prices are shown at checkout.
  parameters: {country: [The destination, Norway, Japan, Brazil]}
  result: {standard: 9.5, express: 24}
  asks: ["How much is postage to {}?", "What does express shipping to {} cost?"]
  daily: 18
  ms: 900
  fails: 0.4
shipping.book_pickup:
  effect: write
  description: Book a courier to collect a return from the customer's home.
  when_to_use: The customer wants to send something back, and cannot drop it off.
  parameters: {day: [The day of the collection, Friday, tomorrow, Monday]}
  result: {booked: true}
  asks: ["Have a courier collect my return {}", "Book a home collection for {}"]
  daily: 10
  invalid: 0.4
stock.check:
  description: Tell how many units of a product each warehouse holds.
  when_to_use: Someone asks whether a product is available.
  parameters: {product: [The product's name or SKU, blue mugs, desk lamps, rain jackets]}
  result: {north: 14, south: 0}
  asks: ["Are {} in stock?", "How many {} are left in the warehouse?"]
  daily: 40
  ms: 70
product.search:
  description: Search the shop's catalogue by keywords, and return the best matches with prices.
  when_to_use: The customer is looking for something to buy.
  parameters: {keywords: [What to look for, a birthday gift, running shoes, a quiet kettle]}
  result: {products: [{sku: MUG-1, price: 12}]}
  asks: ["I am looking for {}", "Recommend {} under fifty euros", "Do you sell {}?"]
  daily: 70
  takes: {stock.check: 0.06, help.search: 0.04, product.list_reviews: 0.15}
  ms: 220
  empty: 0.05
product.list_reviews:
  description: Summarise the star ratings and comments that buyers gave a product.
  when_to_use: The customer wants other people's opinions.
  parameters: {product: [The product's name or SKU, the desk lamp, the rain jacket]}
  result: {stars: 4.4, count: 132}
  asks: ["What do buyers say about {}?", "How many stars does {} have?"]
  daily: 9
coupon.check:
  description: Check whether a discount code is valid, and what it is worth.
  when_to_use: The customer has a voucher code.
  parameters: {code: [The code, SPRING10, WELCOME]}
  result: {valid: false}
  asks: ["Is the discount code {} still valid?", "How much off do I get with voucher {}?"]
  daily: 8
  idle_days: 36
ticket.create:
  effect: write
  description: Open a support ticket, so that a person follows the matter up.
  when_to_use: No other skill solves the problem, or the customer asks for a human.
  parameters: {subject: [One line on the problem, my locked account, a rude driver]}
  result: {ticket_id: T-5120}
  asks: ["I want to talk to a human about {}", "File a complaint about {}"]
  daily: 14
help.search:
  description: Search the help centre's articles on policies, warranties and how-tos.
  when_to_use: The question is about a rule, and not about one order.
  parameters: {topic: [What to look up, warranties, gift wrapping, data privacy]}
  result: {articles: [{title: Our policy}]}
  asks: ["What is your policy on {}?", "Is there a help article about {}?"]
  daily: 30
  ms: 180
customer.erase:
  effect: destructive
  description: Erase a customer's account and personal data for good.
  when_to_use: A verified request for erasure has been approved.
  parameters: {customer_id: [The customer number, C-952]}
  result: {erased: true}
  asks: ["Permanently erase all personal data of {}"]
  daily: 1
report.get_sales:
  description: Total the revenue of a period by region and product group.
  when_to_use: Someone asks for sales figures.
  parameters: {period: [The period, last week, this quarter]}
  result: {revenue: 184200}
  asks: ["What was our revenue {}?", "Break down sales by region for {}"]
  daily: 8
  ms: 4600
calendar.find_slot:
  description: Find the next time at which a team's members are all free.
  when_to_use: A meeting is to be arranged.
  parameters: {team: [The team, design, finance]}
  result: {start: "Tuesday 10:00"}
  asks: ["When is everyone in {} free?", "Find half an hour for a meeting with {}"]
  daily: 13
mail.send:
  effect: write
  description: Send an email from the user's work address.
  when_to_use: The user has approved the text and its recipient.
  parameters: {to: [The recipient, billing@example.com, press@example.com], text: [The message, Hello]}
  result: {sent: true}
  asks: ["Email the summary to {}", "Write a mail to {} saying that we agree"]
  daily: 12
fax.send:
  effect: write
  description: Send a document to a fax number.
  when_to_use: The recipient accepts only faxes.
  parameters: {number: [The fax number, "555-0100"]}
  result: {sent: true}
  asks: ["Fax the contract to {}"]
  daily: 0
service.check_health:
  description: Report whether an internal service is up, with its error rate.
  when_to_use: Someone suspects an outage.
  parameters: {service: [The service, checkout, the search cluster]}
  result: {up: true}
  asks: ["Is {} down?", "Is there an outage of {} right now?"]
  daily: 15
  ms: 60
deploy.list:
  description: List the newest releases of a service, with their commits.
  when_to_use: Someone asks what was released, or when.
  parameters: {service: [The service, checkout, the mobile API]}
  result: {releases: [{version: 4.2.0}]}
  asks: ["Which version of {} was deployed last?", "Show today's releases of {}"]
  daily: 7
查询假期余额:
  domain: 人事
  description: 查询员工今年剩余的年假和调休天数。
  when_to_use: 员工想知道自己还能休几天假。
  parameters: {employee_id: [工号, E1024, E2048]}
  result: {年假: 6, 调休: 1.5}
  asks: ["工号{}还剩几天年假？", "帮我看看{}的调休余额", "{}今年还能休多少天？"]
  daily: 17
提交请假申请:
  domain: 人事
  effect: write
  description: 提交一份请假申请，交由直属主管审批。
  when_to_use: 员工已确定请假的日期和类型。
  parameters: {day: [请假日期, 明天, 下周一]}
  result: {申请编号: L-310}
  asks: ["我{}要请一天病假", "帮我提交{}的事假申请"]
  daily: 8
查询工资单:
  domain: 人事
  description: 查询某个月的工资明细，包括个税和社保扣款。
  when_to_use: 员工询问实发工资或扣款。
  parameters: {month: [月份, 上个月, 三月]}
  result: {实发: 12800}
  asks: ["{}的工资明细发我看看", "{}扣了多少个税和社保？"]
  daily: 9
  takes: {查询报销进度: 0.1}
预订会议室:
  domain: 行政
  effect: write
  description: 按人数和时间预订一间空闲的会议室。
  when_to_use: 需要线下开会的场地。
  parameters: {time: [开始时间, 下午三点, 明早十点]}
  result: {会议室: 三楼 301}
  asks: ["帮我订一间{}的会议室", "{}有没有能坐八个人的会议室？"]
  daily: 14
查询报销进度:
  domain: 行政
  description: 查询一张报销单走到了哪个审批环节，以及预计到账时间。
  when_to_use: 员工已经提交报销，想了解进展。
  parameters: {claim_id: [报销单号, BX-771, BX-902]}
  result: {环节: 财务复核}
  asks: ["报销单{}批到哪一步了？", "我的差旅报销{}什么时候到账？"]
  daily: 10
翻译文本:
  domain: 内容
  description: 把一段文字翻译成指定的语言，保留原有格式。
  when_to_use: 用户要求翻译。
  parameters: {language: [目标语言, 英文, 日语]}
  result: {译文: This text is made up.}
  asks: ["把这段话翻译成{}", "这句用{}怎么说？"]
  daily: 19
  ms: 800
文案分析工具:
  domain: 内容
  description: 检查营销文案的可读性，并标出违反广告规范的用词。
  when_to_use: 文案发布之前需要检查。
  parameters: {channel: [投放渠道, 公众号, 短视频]}
  result: {可读性: 82, 问题用词: []}
  asks: ["这篇{}文案有没有违禁词？", "帮我给这条{}广告语打个分"]
  daily: 6
